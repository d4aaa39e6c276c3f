// Gets mpiexec's standard input to the ranks that should have it.
#pragma once

#include <poll.h>

#include <optional>
#include <string>
#include <vector>

#include "core/os/descriptor.hpp"

namespace tessera::launcher {

// Writes one piece of input after the other to several pipes.
class Feed {
 public:
  Descriptor add_reader();        // Returns the reader's end.
  void offer(std::string piece);  // Only when all is sent. An empty piece ends the input.

  bool all_sent() const;
  bool has_readers() const { return !readers_.empty(); }
  void add_interests(std::vector<pollfd>& interests) const;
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
// handed on as it is: one rank on this host then reads it itself, and nothing that it does not want.
class Keyboard {
 public:
  Descriptor connect();  // Returns the job's input.
  void disconnect() { feed_.offer(""); }

  // Returns how many milliseconds poll may wait, or -1.
  int add_interests(std::vector<pollfd>& interests) const;
  void pump();

 private:
  bool wants_more() const { return feed_.has_readers() && feed_.all_sent(); }

  Feed feed_;
};

}  // namespace tessera::launcher
