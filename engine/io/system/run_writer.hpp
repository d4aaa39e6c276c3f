// Writes runs of a file and nothing between them. Reading a range, changing it and writing it back would undo
// what others write into the holes meanwhile.
//
// Many short runs close together go in one system call, which copies them into a mapping of the file. The
// kernel does that copy so that a full disk is an error and not a signal. Whatever it leaves is written run
// by run, which also finds out what the error is.
#pragma once

#include <vector>

#include "engine/io/system/system_file.hpp"

namespace tessera::io {

class RunWriter {
 public:
  explicit RunWriter(const SystemFile& file) : file_{file}, can_map_{file.has_trait(TESSERA_FS_MAPPABLE)} {}

  void write(Count offset, std::span<const std::byte> data);
  void flush();  // Must follow the last write.

 private:
  // Returns how many of the runs it wrote whole.
  std::size_t copy_into_mapping();

  const SystemFile& file_;
  const bool can_map_;
  std::vector<Range> runs_;  // They ascend.
  std::vector<std::byte> packed_;
};

}  // namespace tessera::io
