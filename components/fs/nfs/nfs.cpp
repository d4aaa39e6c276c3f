// Linux's NFS client caches data, sizes and names, and trusts them for up to a minute. It also widens a
// cached write to its whole page, which undoes what another host has written there. So data bypasses the
// cache, and sizes and names are fetched from the server. None of this needs locks, which some mounts keep to
// one host.
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <tessera/fs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <tessera/component.hpp>
#include <tessera/descriptor.hpp>
#include <thread>

namespace {

using namespace std::chrono_literals;
using tessera::plugin::Descriptor;

// From malloc and calloc, which set errno where new would throw.
using Bytes = std::unique_ptr<std::byte, decltype([](std::byte* bytes) { std::free(bytes); })>;

// The client cuts a call into requests of at most 1 MiB, which travel side by side.
constexpr std::int64_t longest_buffer = 16 << 20;

// The client drops the names that it remembers of a folder when it sees that the folder has changed.
void refresh_folders_above(const std::filesystem::path& path) {
  std::filesystem::path folder;
  for (const std::filesystem::path& name : ("." / path).parent_path()) {
    folder /= name;
    struct statx status {};
    statx(AT_FDCWD, folder.c_str(), AT_STATX_FORCE_SYNC, STATX_CTIME, &status);
  }
}

// NFS 3 shows a folder's changes only by its times, so it hides one that falls in the same tick of the
// server's clock as the last. An exclusive creation always asks the server, and the client then corrects what
// it remembers.
void refresh_name_of_existing(const std::filesystem::path& path) {
  const Descriptor created{open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0)};
  if (created) unlink(path.c_str());  // This host does not share the folder, and must fail to open the file.
}

void refresh_path(const char* path, int must_exist) try {
  refresh_folders_above(path);
  if (must_exist != 0) refresh_name_of_existing(path);
} catch (const std::bad_alloc&) {
  tessera::plugin::verbose(1, "no memory to refresh the path %s", path);
}

std::int64_t get_size(const tessera_fs_file* file) {
  struct statx status {};
  if (statx(file->descriptor, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE, &status) != 0) return -1;
  return static_cast<std::int64_t>(status.stx_size);
}

int prepare(tessera_fs_file* file) {
  // The client renames the file, and deletes it when it is closed here, even by a process's death.
  file->traits = TESSERA_FS_DEFERS_DELETION;
  // NFS asks for no alignment of direct transfers.
  if (file->is_private == 0)
    return fcntl(file->descriptor, F_SETFL, fcntl(file->descriptor, F_GETFL) | O_DIRECT);
  // The cache may be used, but not what earlier opens have left in it.
  posix_fadvise(file->descriptor, 0, 0, POSIX_FADV_DONTNEED);
  return get_size(file) < 0 ? -1 : 0;
}

// A direct read receives the reply in place, and at the end of the file the reply's padding would overwrite
// bytes that the caller must keep.
std::int64_t read_through_copy(const tessera_fs_file* file, std::int64_t offset, void* data,
                               std::size_t bytes) {
  const std::size_t length = std::min<std::size_t>(bytes, longest_buffer);
  const Bytes reply{static_cast<std::byte*>(std::malloc(length))};
  if (!reply) return -1;
  const ssize_t got = pread(file->descriptor, reply.get(), length, offset);
  if (got > 0) std::copy_n(reply.get(), got, static_cast<std::byte*>(data));
  return got;
}

// The client does nothing if the new size is the one that it remembers.
int resize(const tessera_fs_file* file, std::int64_t size) {
  return get_size(file) < 0 ? -1 : ftruncate(file->descriptor, size);
}

// Only NFS 4.2 can allocate. The C library's substitute would write zeros over whatever lies beyond the
// size that the client remembers, in a request for each block.
int allocate(const tessera_fs_file* file, std::int64_t size) {
  if (fallocate(file->descriptor, 0, 0, size) == 0) return 0;
  if (errno != EOPNOTSUPP) return -1;
  std::int64_t end = get_size(file);
  const std::int64_t length = std::clamp<std::int64_t>(size - end, 1, longest_buffer);
  const Bytes zeros{static_cast<std::byte*>(std::calloc(length, 1))};
  if (end < 0 || !zeros) return -1;
  while (end < size) {
    const ssize_t put = pwrite(file->descriptor, zeros.get(), std::min(size - end, length), end);
    if (put == 0) errno = ENOSPC;
    if (put <= 0) return -1;
    end += put;
  }
  return 0;
}

// A client that waits in the kernel asks again only after up to 30 s, if the server does not call it back.
int lock(const tessera_fs_file* file, std::int64_t offset, std::int64_t bytes, int type) {
  constexpr std::chrono::microseconds longest_pause = 20ms;
  struct flock range {
    static_cast<short>(type), SEEK_SET, offset, bytes, 0
  };
  for (auto pause = 100us;; pause = std::min(2 * pause, longest_pause)) {
    if (fcntl(file->descriptor, F_OFD_SETLK, &range) == 0) return 0;
    if (errno != EAGAIN) return -1;
    std::this_thread::sleep_for(pause);
  }
}

constexpr tessera_fs table = [] {
  tessera_fs made{};
  made.size = sizeof made;
  made.serves = [](const char*, std::int64_t type) { return type == NFS_SUPER_MAGIC ? 1 : 0; };
  made.refresh_path = refresh_path;
  made.prepare = prepare;
  made.read = read_through_copy;
  made.get_size = get_size;
  made.resize = resize;
  made.allocate = allocate;
  made.lock = lock;
  return made;
}();

}  // namespace

TESSERA_COMPONENT(.framework = "fs", .interface_version = TESSERA_FS_VERSION, .name = "nfs",
                  .description = "Files on NFS, kept consistent between hosts", .priority = 50,
                  .interface = &table)
