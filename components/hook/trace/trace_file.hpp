#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <tessera/descriptor.hpp>
#include <tessera/hook.hpp>

namespace tessera::trace {

using namespace plugin;

// The file that all ranks add their events to. Each addition overwrites the closing brackets and writes them
// again, under a lock, so the file is valid JSON however the job ends, and the ranks need not communicate.
class TraceFile {
 public:
  // Empties the file unless a rank of this job has begun it. Throws if the file cannot be written.
  explicit TraceFile(std::string path);

  // What turns this host's steady clock into the file's time, which follows the hosts' wall clocks.
  Nanoseconds clock_offset() const { return clock_offset_; }

  // Each event begins with a comma. Returns 0 or an errno; after a failure the file is as it was.
  int append(std::string_view events) const;

  const std::string& path() const { return path_; }

 private:
  int append_at(off_t offset, std::string_view text) const;

  std::string path_;
  Descriptor file_;
  Nanoseconds clock_offset_ = 0;
};

}  // namespace tessera::trace
