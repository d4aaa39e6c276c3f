// What differs between file systems. This class is one that keeps POSIX's promises; nfs.cpp makes up for
// those that NFS breaks. The calls on descriptors return -1 and set errno, as the system calls do.
#pragma once

#include <fcntl.h>

#include <filesystem>
#include <span>

#include "core/base/object.hpp"

namespace tessera::io {

// Whether a process on another host may change an open file, or depend on changes to it.
enum class Sharing { with_other_hosts, none };

// A file is known to exist once another rank has opened it.
enum class Existence { unknown, known };

class FileSystem {
 public:
  // Whether all writers share one page cache, so that writing to a mapping changes only those bytes.
  virtual bool can_be_mapped() const { return false; }
  // Whether a file that this host deletes while it has it open stays usable on the other hosts, where one
  // that the server itself deletes would not.
  virtual bool defers_deletion() const { return false; }

  // Makes the next look-up of the path show what other hosts have created, renamed and deleted.
  virtual void refresh_path(const std::filesystem::path& /*path*/, Existence /*existence*/) const {}

  // Precedes all other calls on the descriptor of a regular file.
  virtual int prepare(int /*descriptor*/, Sharing /*sharing*/) const { return 0; }
  virtual ssize_t read(int descriptor, Count offset, std::span<std::byte> data) const;
  virtual Count size(int descriptor) const;
  virtual int resize(int descriptor, Count size) const;
  virtual int allocate(int descriptor, Count size) const;
  // Waits for the lock, which belongs to the open file.
  virtual int lock(int descriptor, struct flock range) const;

 protected:
  ~FileSystem() = default;
};

const FileSystem& posix_file_system();
const FileSystem& file_system_of(int descriptor);

// FileSystem::refresh_path for the path, and for wherever it leads if it is a symbolic link.
void refresh_path_and_target(std::filesystem::path path, Existence existence);

}  // namespace tessera::io
