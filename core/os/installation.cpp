#include "core/os/installation.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <optional>

#include "core/base/error.hpp"
#include "core/base/immortal.hpp"
#include "core/base/text.hpp"
#include "core/os/elf_file.hpp"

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

// Plugins and settings may come only from users who could replace this program or library anyway.
class Trust {
 public:
  explicit Trust(const std::string& own_file) {
    ::stat(own_file.c_str(), &file_);
    ::stat((parent_of(own_file) + '/').c_str(), &folder_);
  }

  // Whether only trusted users can change the path. False too if it does not exist.
  bool covers(const std::string& path) const {
    struct stat link {};
    struct stat status {};
    if (::lstat(path.c_str(), &link) != 0 || ::stat(path.c_str(), &status) != 0) return false;
    if ((status.st_mode & ~file_.st_mode & S_IWOTH) != 0) return false;
    return is_trusted(link.st_uid) && is_trusted(status.st_uid);
  }

 private:
  bool is_trusted(uid_t owner) const {
    return owner == 0 || owner == file_.st_uid || owner == folder_.st_uid || owner == ::geteuid();
  }

  struct stat file_ {};
  struct stat folder_ {};
};

// A copy of the library may lie anywhere, as under /tmp, where others can put folders beside and above it.
bool is_installation_of(const std::string& file, const std::string& folder, const Trust& trust) {
  if (!trust.covers(folder + "/lib/tessera") || !trust.covers(folder + "/lib")) return false;
  if (trust.covers(folder)) return true;
  const bool is_in_its_place = parent_of(file) == folder + "/lib" || parent_of(file) == folder + "/bin";
  return is_in_its_place && trust.covers(folder + "/bin") && trust.covers(folder + "/etc");
}

std::optional<std::string> resolve(const std::string& path) {
  char resolved[PATH_MAX];
  return ::realpath(path.c_str(), resolved) ? std::optional<std::string>(resolved) : std::nullopt;
}

std::optional<std::string> installation_above(const std::string& file) {
  const Trust trust(file);
  for (std::string folder = parent_of(parent_of(file));; folder = parent_of(folder)) {
    if (is_installation_of(file, folder, trust)) return folder;
    if (folder.empty()) return std::nullopt;  // That was the root folder.
  }
}

// Slurm's --send-libs makes a program load a copy of the library. The program's run path still leads to the
// original, which it would have loaded otherwise, and so trusts.
std::optional<std::string> installation_of_original(const std::string& copy) {
  const std::string run_path = ElfFile("/proc/self/exe").run_path();
  const ElfFile ours(copy);
  for (const std::string_view folder : mca::items(run_path, ":")) {
    if (!folder.starts_with('/')) continue;
    const auto original = resolve(std::string(folder) + copy.substr(copy.rfind('/')));
    if (!original) continue;
    const ElfFile theirs(*original);
    if (theirs.size() == ours.size() && theirs.build_id() == ours.build_id())
      return installation_above(*original);
  }
  return std::nullopt;
}

struct Installation {
  std::string prefix;
  std::string stray_file{};  // The program or library, if it has no plugins above it.
};

Installation find_installation() {
  const std::string name = own_file();
  const std::optional<std::string> resolved = resolve(name);
  if (!resolved) fail(MPI_ERR_OTHER, "cannot find Tessera's installation from {}", name);

  const std::string& file = *resolved;
  if (const auto prefix = installation_above(file)) return {*prefix};
  if (const auto prefix = installation_of_original(file)) return {*prefix};

  const Trust trust(file);
  const std::string nearest = parent_of(parent_of(file));
  const auto is_harmless = [&](const char* part) {
    return ::access((nearest + part).c_str(), F_OK) != 0 || trust.covers(nearest + part);
  };
  const bool is_safe = trust.covers(nearest) && is_harmless("/bin") && is_harmless("/etc") &&
                       is_harmless("/lib") && is_harmless("/lib/tessera");
  return {is_safe ? nearest : file, file};
}

const Installation& installation() {
  static Immortal<Installation> found(find_installation());
  return *found;
}

}  // namespace

const std::string& installation_prefix() { return installation().prefix; }

std::string lack_of_installation() {
  if (installation().stray_file.empty()) return "";
  return fmt::format(
      "{} is in no installation: no folder above it has a lib/tessera that is safe from other users. Use the "
      "installed file, or copy the whole installation into a folder of your own",
      installation().stray_file);
}

const char* tessera_version() { return TESSERA_VERSION; }

}  // namespace tessera
