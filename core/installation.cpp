#include "core/installation.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>

#include "core/error.hpp"
#include "core/immortal.hpp"

namespace tessera {
namespace {

std::string parent_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

// The program or library that holds this code.
std::string own_file() {
  Dl_info symbol;
  link_map* object = nullptr;
  ::dladdr1(reinterpret_cast<void*>(&own_file), &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  std::string name = object ? object->l_name : "";
  if (name.empty()) return "/proc/self/exe";

  // The process may have changed its folder since a relative name was resolved; the origin is absolute.
  char origin[PATH_MAX];
  if (name.starts_with('/') || ::dlinfo(object, RTLD_DI_ORIGIN, origin) != 0) return name;
  return fmt::format("{}/{}", origin, name.substr(name.rfind('/') + 1));
}

std::string find_prefix() {
  const std::string file = own_file();
  char resolved[PATH_MAX];
  if (!::realpath(file.c_str(), resolved))
    fail(MPI_ERR_OTHER, "cannot find Tessera's installation from {}", file);

  std::string nearest = parent_of(parent_of(resolved));
  for (std::string folder = nearest; !folder.empty(); folder = parent_of(folder))
    if (::access((folder + "/lib/tessera").c_str(), F_OK) == 0) return folder;
  return nearest;
}

}  // namespace

const std::string& installation_prefix() {
  static Immortal<std::string> prefix(find_prefix());
  return *prefix;
}

const char* tessera_version() { return TESSERA_VERSION; }

}  // namespace tessera
