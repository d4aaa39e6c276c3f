// A file as the operating system has it. Failures throw the standard's error class, with the file's name.
// Nothing here touches the library's state, so callers give up the lock first.
#pragma once

#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "core/descriptor.hpp"
#include "engine/object/object.hpp"

namespace tessera::io {

enum class Direction { read, write };

// Bytes of a file, from `start` up to `end`.
struct Range {
  Count start = 0;
  Count end = 0;

  Count length() const { return end - start; }
  bool empty() const { return end <= start; }
};

inline std::span<std::byte> bytes_at(std::byte* start, Count length) {
  return {start, static_cast<std::size_t>(length)};
}

// Drops a prefix such as "ufs:", by which other libraries choose a driver.
std::string path_of(std::string_view file_name);

void delete_file(const std::string& path);

class SystemFile {
 public:
  void open(std::string path, int flags, int permissions);
  void close();

  const std::string& path() const { return path_; }
  int descriptor() const { return descriptor_.get(); }
  bool is_regular() const { return is_regular_; }
  bool is_on_nfs() const;
  // Whether all who write to it share one page cache, so that writing to a mapping changes only those bytes.
  bool can_be_mapped() const { return can_be_mapped_; }

  // Returns less than was asked for only at the end of the file.
  Count read(Count offset, std::span<std::byte> data) const;
  void write(Count offset, std::span<const std::byte> data) const;

  Count size() const;
  void resize(Count size) const;
  void preallocate(Count size) const;
  void sync() const;

  // Keeps a range from other threads and processes that lock it too. Readers in other processes may share it.
  class Lock {
   public:
    Lock(const SystemFile& file, Range range, Direction direction);
    ~Lock();
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;

   private:
    int set(short type) const;

    const SystemFile& file_;
    Range range_;
    std::scoped_lock<std::mutex> among_threads_;
  };

 private:
  std::string path_;
  Descriptor descriptor_;
  bool is_regular_ = false;
  bool can_be_mapped_ = false;
  mutable std::mutex lock_holder_;  // The kernel's locks do not tell the users of one descriptor apart.
};

}  // namespace tessera::io
