// Gets mpiexec's standard input to the ranks that should have it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/os/descriptor.hpp"
#include "tools/mpiexec/base/clock.hpp"

namespace tessera::launcher {

// Copies input to several pipes, one piece at a time.
class InputPipes {
 public:
  Descriptor add_reader();        // Returns the reader's end.
  void offer(std::string piece);  // Requires all_sent(). An empty piece ends the input.

  bool all_sent() const;
  bool has_readers() const { return !readers_.empty(); }
  void watch(EventLoop& loop) const;
  void pump();

 private:
  struct Reader {
    Descriptor pipe;
    std::size_t sent = 0;
  };

  std::vector<Reader> readers_;
  std::string piece_;
};

// The next piece, which is empty at the end; nothing if there is none yet.
std::optional<std::string> read_piece(int descriptor);

// Only the foreground may read from a terminal, so the front relays what is typed there. A file or a pipe is
// handed on as it is: a rank on this host then reads it directly, so mpiexec consumes no input that the rank
// leaves unread.
class TerminalInput {
 public:
  Descriptor connect();  // Returns the job's input.
  void disconnect() { pipes_.offer(""); }

  void watch(EventLoop& loop) const;
  void pump();

 private:
  bool wants_more() const { return pipes_.has_readers() && pipes_.all_sent(); }

  InputPipes pipes_;
};

}  // namespace tessera::launcher
