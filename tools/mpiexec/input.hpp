// Gets mpiexec's standard input to the ranks that should have it.
#pragma once

#include <poll.h>

#include <string>
#include <vector>

#include "core/descriptor.hpp"

namespace tessera::launcher {

// One rank gets a file or a pipe itself, so nothing is copied and nothing is read that it does not want.
// Input is relayed only if all ranks want it, or from a terminal, which ranks cannot read from their process
// groups.
class Input {
 public:
  Input(int input_rank, int ranks);

  // By rank; none for a rank without input.
  std::vector<Descriptor> take_ranks_ends() { return std::move(ranks_ends_); }
  void stop_relaying() { readers_.clear(); }

  // Returns how many milliseconds poll may wait, or -1.
  int add_interests(std::vector<pollfd>& interests) const;
  void pump();

 private:
  struct Reader {
    Descriptor pipe;
    std::size_t sent = 0;
  };

  bool all_sent() const;

  std::vector<Descriptor> ranks_ends_;
  std::vector<Reader> readers_;
  std::string piece_;  // The next is read only when every reader has taken this one.
};

}  // namespace tessera::launcher
