// A file as the operating system has it. Failures throw the standard's error class, with the file's name.
// Nothing here touches the library's state, so callers give up the lock first.
#pragma once

#include <atomic>
#include <limits>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "core/os/descriptor.hpp"
#include "engine/io/file_system.hpp"

namespace tessera::io {

enum class Direction { read, write };

// Bytes of a file, from `start` up to `end`.
struct Range {
  Count start = 0;
  Count end = 0;

  Count length() const { return end - start; }
  bool empty() const { return end <= start; }
};

inline constexpr Range whole_file{0, std::numeric_limits<Count>::max()};

inline std::span<std::byte> bytes_at(std::byte* start, Count length) {
  return {start, static_cast<std::size_t>(length)};
}

// Drops a prefix such as "ufs:", by which other libraries choose a driver.
std::string path_of(std::string_view file_name);

void delete_file(const std::string& path);

struct OpenOptions {
  int flags;
  int permissions = 0;
  Sharing sharing = Sharing::with_other_hosts;
  Existence existence = Existence::unknown;
};

class SystemFile {
 public:
  void open(std::string path, const OpenOptions& options);
  void close();

  const std::string& path() const { return path_; }
  int descriptor() const { return descriptor_.get(); }
  bool is_regular() const { return is_regular_; }
  const FileSystem& file_system() const { return *file_system_; }

  // Returns less than was asked for only at the end of the file.
  Count read(Count offset, std::span<std::byte> data) const;
  void write(Count offset, std::span<const std::byte> data) const;

  Count size() const;
  void resize(Count size) const;
  void preallocate(Count size) const;
  void sync() const;
  // Does nothing if this process has changed nothing since the last sync, or the file system cannot sync.
  void sync_changes() const;

  // Tries to lock the range, and so finds out. False also where the file system has no locks.
  bool is_locked_by_another(Range range) const;

  // Keeps a range from other threads and processes that lock it too. Readers in other processes may share it.
  class Lock {
   public:
    Lock(const SystemFile& file, Range range, Direction direction);
    ~Lock();
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;

   private:
    const SystemFile& file_;
    Range range_;
    std::scoped_lock<std::mutex> among_threads_;
  };

 private:
  void note_change() const { has_unsynced_changes_.store(true, std::memory_order_relaxed); }
  int flush() const;  // Returns the error's number, or 0.

  std::string path_;
  Descriptor descriptor_;
  bool is_regular_ = false;
  const FileSystem* file_system_ = &posix_file_system();
  mutable std::atomic<bool> has_unsynced_changes_ = false;
  mutable std::mutex lock_holder_;  // The kernel's locks do not tell the users of one descriptor apart.
};

}  // namespace tessera::io
