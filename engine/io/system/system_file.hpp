// An open file, reached through its fs component. Failures throw the standard's error class, with the file's
// name. Nothing here touches the library's state, so callers give up the lock first, after calling fs::open.
#pragma once

#include <atomic>
#include <limits>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "core/base/object.hpp"
#include "core/os/descriptor.hpp"
#include "frameworks/fs/fs.hpp"
#include "info/key_values.hpp"

namespace tessera::io {

enum class Direction { read, write };

// Bytes of a file, from `start` up to `end`.
struct Range {
  Count start = 0;
  Count end = 0;

  Count length() const { return end - start; }
  bool empty() const { return end <= start; }
};

inline constexpr Count largest_buffer = 1 << 30;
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
  bool is_private = false;  // As in tessera_fs_file.
  fs::Existence existence = fs::Existence::unknown;
  const KeyValues* hints = nullptr;
};

class SystemFile {
 public:
  ~SystemFile() { release(); }

  void open(std::string path, const OpenOptions& options);
  void close();

  int descriptor() const { return descriptor_.get(); }
  bool is_regular() const { return is_regular_; }
  bool has_trait(std::uint32_t trait) const { return (shared_.traits & trait) != 0; }
  Count stripe_size() const { return shared_.stripe_size; }
  Count stripe_count() const { return shared_.stripe_count; }

  // Returns less than was asked for only at the end of the file.
  Count read(Count offset, std::span<std::byte> data) const;
  void write(Count offset, std::span<const std::byte> data) const;

  Count size() const;
  void resize(Count size) const;
  void preallocate(Count size) const;
  void sync() const;
  // Does nothing if this process has changed nothing since the last sync, or the file system cannot sync.
  void sync_changes() const;

  // False also where the file system has no locks.
  bool is_locked_by_another(Range range) const;

  // Keeps a range from other threads and processes that lock it too. Readers in other processes may share it.
  class Lock {
   public:
    Lock(const SystemFile& file, Range range, Direction direction);
    ~Lock();

   private:
    const SystemFile& file_;
    Range range_;
    std::scoped_lock<std::mutex> among_threads_;
  };

 private:
  struct Shared : tessera_fs_file {
    const KeyValues* hints;
  };

  void release();
  void check_length(const char* function, Count returned, std::size_t asked) const;
  void note_change() const { has_unsynced_changes_.store(true, std::memory_order_relaxed); }
  int flush() const;  // Returns the error's number, or 0.

  std::string path_;
  Descriptor descriptor_;
  bool is_regular_ = false;
  const fs::Driver* driver_ = &fs::plain_driver();
  Shared shared_{};  // What the component sees.
  mutable std::atomic<bool> has_unsynced_changes_ = false;
  mutable std::mutex lock_holder_;  // The kernel's locks do not tell the users of one descriptor apart.
};

}  // namespace tessera::io
