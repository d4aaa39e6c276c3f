// Finds Tessera's own library, when the drop-in is loaded. Linking to it would show a program both sets of
// the same names, and one that looks for MPI_Abi_get_version would take the wrong set.
#include <dlfcn.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <string>

#include "bindings/linkage/features.hpp"
#include "bindings/linkage/mixture.hpp"
#include "native.hpp"

namespace tessera::compat {

constinit NativeFunctions native{};

namespace {

[[noreturn]] void give_up(const char* cause) {
  std::fprintf(stderr, "tessera: a drop-in library cannot use the library of its installation: %s\n", cause);
  _exit(1);
}

// This does not use $ORIGIN, which would be a sanitizer's folder if that wraps dlopen.
std::string native_library() {
  Dl_info own{};
  dladdr(&native, &own);
  char resolved[PATH_MAX];
  const std::string path = realpath(own.dli_fname, resolved) != nullptr ? resolved : own.dli_fname;
  // The folders above a copy of this library, as under /tmp, may belong to another user.
  const std::string_view folder = std::string_view{path}.substr(0, path.rfind('/'));
  for (const std::string_view place : family_folders)
    if (folder.ends_with(place)) return path.substr(0, folder.size() - place.size()) + "/lib/libmpi_abi.so.1";
  give_up((path + " is in no installation. Use the installed file, or copy the whole installation.").c_str());
}

[[gnu::constructor]] void load_native_functions() {
  const std::string path = native_library();
  if (dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr || !describe_own_mixture().empty())
    refuse_mixture("it has loaded both Tessera's library and a drop-in library");
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) give_up(dlerror());
  void* functions[std::size(native_names)];
  static_assert(sizeof functions == sizeof native);
  for (std::size_t place = 0; place < std::size(functions); ++place) {
    functions[place] = dlsym(library, native_names[place]);
    if (functions[place] == nullptr) give_up(dlerror());
  }
  std::memcpy(&native, functions, sizeof native);
}

}  // namespace
}  // namespace tessera::compat
