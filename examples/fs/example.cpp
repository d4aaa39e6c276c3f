// An fs component for scratch files, which need not survive a crash of their host and so are never flushed to
// the disk. It also shows how a striped file system takes a hint. docs/plugins.md explains the parts.
#include <linux/magic.h>
#include <tessera/fs.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <tessera/component.hpp>

namespace {

using namespace tessera::plugin;

// Users set it as fs_example_suffix.
const Param<const char*> suffix{"suffix", ".scratch", "How the names of scratch files end"};

// NFS is left to the component nfs, which keeps its hosts consistent.
int serves(const char* path, std::int64_t type) {
  return type != NFS_SUPER_MAGIC && std::string_view{path}.ends_with(*suffix) ? 1 : 0;
}

int prepare(tessera_fs_file* file) {
  if (const char* unit = file->hint(file, "striping_unit"))
    file->stripe_size = std::clamp<std::int64_t>(std::strtoll(unit, nullptr, 10), 0, 1_GiB);
  return 0;
}

int skip_sync(const tessera_fs_file* file) {
  verbose(1, "not flushing %s", file->path);
  return 0;
}

// The runtime makes the plain system call for each function that is left out.
constexpr tessera_fs table = [] {
  tessera_fs made{};
  made.size = sizeof made;
  made.serves = serves;
  made.prepare = prepare;
  made.sync = skip_sync;
  return made;
}();

}  // namespace

// The priority is above that of posix, which serves every file.
TESSERA_COMPONENT(.framework = "fs", .interface_version = TESSERA_FS_VERSION, .name = "example",
                  .description = "Scratch files that are never flushed, as an example for plugin authors",
                  .priority = 20, .interface = &table)
