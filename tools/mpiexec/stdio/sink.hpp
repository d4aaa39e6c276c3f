// One of mpiexec's own outputs.
#pragma once

#include <string>
#include <string_view>

namespace tessera::launcher {

// Queues what its reader is not ready for, so that a stalled reader never keeps mpiexec from ending the job.
class Sink {
 public:
  explicit Sink(int descriptor);

  void append(std::string_view text);
  void flush();  // Writes as much as it can without waiting.

  int descriptor() const { return descriptor_; }
  bool is_terminal() const { return terminal_; }
  bool empty() const { return sent_ == queue_.size(); }
  bool full() const { return queue_.size() - sent_ >= enough; }  // Ranks should wait.
  int error() const { return error_; }                           // Once there is one, text is dropped.
  bool has_lost_its_reader() const;

 private:
  static constexpr std::size_t enough = std::size_t{256} << 10;

  std::string_view next_piece() const;

  int descriptor_;
  bool terminal_;
  bool may_block_ = true;
  int error_ = 0;
  std::string queue_;
  std::size_t sent_ = 0;
};

}  // namespace tessera::launcher
