// Finds Tessera's own library, when the drop-in is loaded. Linking to it would show a program both sets of
// the same names, and one that looks for MPI_Abi_get_version would take the wrong set.
#include <dlfcn.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <string>

#include "native.hpp"

namespace tessera::compat {

constinit NativeFunctions native{};

namespace {

// Not by $ORIGIN, which would be a sanitizer's folder if that wraps dlopen.
std::string native_library() {
  Dl_info own{};
  dladdr(&native, &own);
  char resolved[PATH_MAX];
  const std::string path = realpath(own.dli_fname, resolved) != nullptr ? resolved : own.dli_fname;
  return path.substr(0, path.rfind('/') + 1) + "../../../libmpi_abi.so.1";
}

[[noreturn]] void give_up() {
  std::fprintf(stderr, "tessera: a drop-in library cannot use the library beside it: %s\n", dlerror());
  _exit(1);
}

// The parts of such a program would call each other's functions, with handles that mean nothing there.
[[noreturn]] void refuse_mixture() {
  std::fprintf(stderr,
               "tessera: %s cannot run, since parts of it were built for different MPIs. "
               "\"tessera_info --binary\" says which. Build them all for one.\n",
               program_invocation_short_name);
  _exit(1);
}

[[gnu::constructor]] void load_native_functions() {
  const std::string path = native_library();
  if (dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr) refuse_mixture();
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) give_up();
  void* functions[std::size(native_names)];
  static_assert(sizeof functions == sizeof native);
  for (std::size_t place = 0; place < std::size(functions); ++place) {
    functions[place] = dlsym(library, native_names[place]);
    if (functions[place] == nullptr) give_up();
  }
  std::memcpy(&native, functions, sizeof native);
}

}  // namespace
}  // namespace tessera::compat
