// A library in Fortran may have common blocks of its own, which the loader unites with the first that it
// finds. Among libraries opened with RTLD_LOCAL, as Python opens them, it finds each one's own. So unless the
// global scope has the blocks already, this puts them there, in a library that has nothing else.
#include "bindings/fortran/sentinels.hpp"

#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace tessera::fortran {

constinit const Sentinels* global_sentinels = &sentinels;

namespace {

[[noreturn]] void give_up(const std::string& library, const char* cause) {
  std::fprintf(stderr,
               "tessera: cannot load %s: %s. Copy it from the installation's lib/ or lib/tessera/compat/.\n",
               library.c_str(), cause);
  _exit(1);
}

std::string own_file() {
  Dl_info own{};
  dladdr(&global_sentinels, &own);
  char resolved[PATH_MAX];
  return realpath(own.dli_fname, resolved) != nullptr ? resolved : own.dli_fname;
}

// A copy of this library may lie in a folder such as /tmp.
bool has_another_owner(const std::string& path, const std::string& own) {
  struct stat theirs {};
  struct stat ours {};
  return lstat(path.c_str(), &theirs) == 0 && stat(own.c_str(), &ours) == 0 && theirs.st_uid != ours.st_uid &&
         theirs.st_uid != geteuid() && theirs.st_uid != 0;
}

[[gnu::constructor]] void make_sentinels_global() {
  if (dlsym(dlopen(nullptr, RTLD_LAZY), sentinels.a_symbol) != nullptr) return;
  const std::string own = own_file();
  const std::string path = own.substr(0, own.rfind('/') + 1) + "libtessera_common_blocks.so";
  if (has_another_owner(path, own)) give_up(path, "it is another user's");
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  const void* table = library != nullptr ? dlsym(library, "tessera_sentinels") : nullptr;
  if (table == nullptr) give_up(path, dlerror());
  global_sentinels = static_cast<const Sentinels*>(table);
}

constexpr void* Sentinels::*each_sentinel[] = {&Sentinels::bottom,           &Sentinels::in_place,
                                               &Sentinels::buffer_automatic, &Sentinels::errcodes_ignore,
                                               &Sentinels::unweighted,       &Sentinels::weights_empty,
                                               &Sentinels::argv_null,        &Sentinels::argvs_null,
                                               &Sentinels::status_ignore,    &Sentinels::statuses_ignore};

void* find_other_spelling(const Sentinels& usual, const void* address) {
  for (const Sentinels* other = usual.other_spelling; other != nullptr; other = other->other_spelling)
    for (const auto which : each_sentinel)
      if (address == other->*which) return usual.*which;
  return nullptr;
}

}  // namespace

void* usual_spelling(void* address) {
  void* found = find_other_spelling(sentinels, address);
  if (found == nullptr && global_sentinels != &sentinels)
    found = find_other_spelling(*global_sentinels, address);
  return found != nullptr ? found : address;
}

}  // namespace tessera::fortran
