// Reads what the ranks of this host print, as fast as the supervisor can pass it on.
#pragma once

#include <poll.h>

#include <array>
#include <map>
#include <vector>

#include "core/os/descriptor.hpp"
#include "tools/mpiexec/tree.hpp"

namespace tessera::launcher {

class Capture {
 public:
  explicit Capture(Tree& tree);

  // Returns what becomes the rank's standard output and error.
  std::array<Descriptor, 2> connect(RankId rank, const Destination& destination);

  void add_interests(std::vector<pollfd>& interests) const;
  void pump();
  void take(const Credit& credit) { channels_.at(credit.channel).credit += credit.bytes; }

  // Sends all that the rank has written so far, so that a message can follow it.
  void catch_up_with(RankId rank);
  void finish();  // The same for all ranks, after which none is heard any more.

 private:
  // The streams that lead to one of mpiexec's outputs.
  struct Channel {
    Descriptor ready_streams;  // An epoll set, which is not asked while there is no credit.
    long credit = 256 << 10;
  };

  struct Stream {
    RankId rank;
    bool errors;
    Channel& channel;
    Descriptor source;
  };

  Descriptor open_stream(RankId rank, bool errors, const Destination& destination);
  bool read(Stream& stream);
  void drain(Stream& stream);

  Tree& tree_;
  std::array<Channel, 2> channels_;
  std::multimap<RankId, Stream> streams_;
  bool has_closed_streams_ = false;
};

}  // namespace tessera::launcher
