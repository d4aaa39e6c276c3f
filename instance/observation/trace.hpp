// One rank's part of --trace, in Chrome's trace event format.
#pragma once

#include <unistd.h>

#include "instance/observation/record.hpp"
#include "instance/observation/trace_file.hpp"

namespace tessera::observation {

// Keeps only the latest events in memory. If the file takes no more, it says so once and drops the rest.
class Trace {
 public:
  Trace(TraceFile file, int rank, std::string_view host);

  void name_thread(int thread, std::string_view name);
  void add(const Record& call) noexcept;
  void flush() noexcept;

 private:
  void give_up(int error) noexcept;

  TraceFile file_;
  int rank_;
  pid_t process_ = getpid();
  std::string events_;
  Nanoseconds last_flush_ = now();
  bool given_up_ = false;
};

// In quotes, and valid UTF-8 whatever the bytes are.
std::string json_string(std::string_view text);

}  // namespace tessera::observation
