#include "engine/io/file_system.hpp"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>

#include "engine/io/nfs.hpp"

namespace tessera::io {
namespace {

class Posix final : public FileSystem {};

class LocalDisk final : public FileSystem {
 public:
  bool can_be_mapped() const override { return true; }
};

const FileSystem& file_system_described_by(const struct statfs& status) {
  static const LocalDisk local_disk;
  switch (status.f_type) {
    case EXT4_SUPER_MAGIC:
    case XFS_SUPER_MAGIC:
    case BTRFS_SUPER_MAGIC:
    case TMPFS_MAGIC:
      return local_disk;
    case NFS_SUPER_MAGIC:
      return nfs_file_system();
    default:
      return posix_file_system();
  }
}

// That of the nearest folder above the path that exists.
const FileSystem& file_system_above(const std::filesystem::path& path) {
  struct statfs status {};
  for (std::filesystem::path folder = "." / path; folder.has_relative_path();) {
    folder = folder.parent_path();
    if (statfs(folder.c_str(), &status) == 0) return file_system_described_by(status);
  }
  return posix_file_system();
}

}  // namespace

ssize_t FileSystem::read(int descriptor, Count offset, std::span<std::byte> data) const {
  return pread(descriptor, data.data(), data.size(), offset);
}

Count FileSystem::size(int descriptor) const {
  struct stat status {};
  return fstat(descriptor, &status) == 0 ? status.st_size : -1;
}

int FileSystem::resize(int descriptor, Count size) const { return ftruncate(descriptor, size); }

int FileSystem::allocate(int descriptor, Count size) const {
  errno = posix_fallocate(descriptor, 0, size);
  return errno == 0 ? 0 : -1;
}

int FileSystem::lock(int descriptor, struct flock range) const {
  return fcntl(descriptor, F_OFD_SETLKW, &range);
}

const FileSystem& posix_file_system() {
  static const Posix posix;
  return posix;
}

const FileSystem& file_system_of(int descriptor) {
  struct statfs status {};
  return fstatfs(descriptor, &status) == 0 ? file_system_described_by(status) : posix_file_system();
}

void refresh_path_and_target(std::filesystem::path path, Existence existence) {
  constexpr int most_links = 40;  // The kernel follows no more.
  std::error_code is_no_link;
  for (int link = 0; link <= most_links && !is_no_link; ++link) {
    file_system_above(path).refresh_path(path, existence);
    path = path.parent_path() / std::filesystem::read_symlink(path, is_no_link);
  }
}

}  // namespace tessera::io
