// Linux's NFS client caches data, sizes and names, and trusts them for up to a minute. It also widens a
// cached write to its whole page, which undoes what another host has written there. So data bypasses the
// cache, and sizes and names are fetched from the server. None of this needs locks, which some mounts keep to
// one host.
#include "engine/io/nfs.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <memory>
#include <thread>
#include <vector>

#include "core/os/descriptor.hpp"

namespace tessera::io {
namespace {

using namespace std::chrono_literals;

// The client cuts a call into requests of at most 1 MiB, which travel side by side.
constexpr Count longest_buffer = 16 << 20;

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

class Nfs final : public FileSystem {
 public:
  // The client renames the file, and deletes it when it is closed here, even by a process's death.
  bool defers_deletion() const override { return true; }

  void refresh_path(const std::filesystem::path& path, Existence existence) const override {
    refresh_folders_above(path);
    if (existence == Existence::known) refresh_name_of_existing(path);
  }

  int prepare(int descriptor, Sharing sharing) const override {
    // NFS asks for no alignment of direct transfers.
    if (sharing == Sharing::with_other_hosts)
      return fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_DIRECT);
    // The cache may be used, but not what earlier opens have left in it.
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    return size(descriptor) < 0 ? -1 : 0;
  }

  // A direct read receives the reply in place, and at the end of the file the reply's padding would overwrite
  // bytes that the caller must keep.
  ssize_t read(int descriptor, Count offset, std::span<std::byte> data) const override {
    const std::size_t length = std::min<std::size_t>(data.size(), longest_buffer);
    const auto reply = std::make_unique_for_overwrite<std::byte[]>(length);
    const ssize_t got = pread(descriptor, reply.get(), length, offset);
    if (got > 0) std::copy_n(reply.get(), got, data.data());
    return got;
  }

  Count size(int descriptor) const override {
    struct statx status {};
    if (statx(descriptor, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE, &status) != 0) return -1;
    return static_cast<Count>(status.stx_size);
  }

  // The client does nothing if the new size is the one that it remembers.
  int resize(int descriptor, Count new_size) const override {
    return size(descriptor) < 0 ? -1 : ftruncate(descriptor, new_size);
  }

  // Only NFS 4.2 can allocate. The C library's substitute would write zeros over whatever lies beyond the
  // size that the client remembers, in a request for each block.
  int allocate(int descriptor, Count new_size) const override {
    if (fallocate(descriptor, 0, 0, new_size) == 0) return 0;
    if (errno != EOPNOTSUPP) return -1;
    Count end = size(descriptor);
    if (end < 0) return -1;
    const std::vector<std::byte> zeros(std::clamp<Count>(new_size - end, 0, longest_buffer));
    while (end < new_size) {
      const ssize_t put = pwrite(descriptor, zeros.data(), std::min(new_size - end, std::ssize(zeros)), end);
      if (put == 0) errno = ENOSPC;
      if (put <= 0) return -1;
      end += put;
    }
    return 0;
  }

  // A client that waits in the kernel asks again only after up to 30 s, if the server does not call it back.
  int lock(int descriptor, struct flock range) const override {
    constexpr std::chrono::microseconds longest_pause = 20ms;
    for (auto pause = 100us;; pause = std::min(2 * pause, longest_pause)) {
      if (fcntl(descriptor, F_OFD_SETLK, &range) == 0) return 0;
      if (errno != EAGAIN) return -1;
      std::this_thread::sleep_for(pause);
    }
  }
};

}  // namespace

const FileSystem& nfs_file_system() {
  static const Nfs nfs;
  return nfs;
}

}  // namespace tessera::io
