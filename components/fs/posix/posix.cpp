// Any file system that keeps POSIX's promises, so the plain system calls serve.
#include <linux/magic.h>
#include <tessera/fs.h>

#include <tessera/component.hpp>

namespace {

int prepare(tessera_fs_file* file) {
  const std::int64_t type = file->type;
  if (type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC || type == TMPFS_MAGIC)
    file->traits = TESSERA_FS_MAPPABLE;
  if (type == NFS_SUPER_MAGIC)
    tessera::plugin::note("served a file on NFS, where hosts may see stale data without the component nfs");
  return 0;
}

constexpr tessera_fs table = [] {
  tessera_fs made{};
  made.size = sizeof made;
  made.serves = [](const char*, std::int64_t) { return 1; };
  made.prepare = prepare;
  return made;
}();

}  // namespace

TESSERA_COMPONENT(.framework = "fs", .interface_version = TESSERA_FS_VERSION, .name = "posix",
                  .description = "Files on any POSIX file system", .priority = 10, .interface = &table)
