// Reads what the ranks of this host print, as fast as the supervisor can pass it on.
#pragma once

#include <array>
#include <map>

#include "core/os/descriptor.hpp"
#include "tools/mpiexec/tree/tree.hpp"

namespace tessera::launcher {

class Capture {
 public:
  explicit Capture(Tree& tree) : tree_(tree) {}

  // Returns the descriptors for the rank's standard output and error.
  std::array<Descriptor, 2> connect(RankId rank, const Destination& destination);

  void watch(EventLoop& loop) const;
  void pump();
  void take(const Credit& credit) { channels_.at(credit.channel).credit += credit.bytes; }

  // Sends all that the rank has written so far, so that a message about the rank comes after it.
  void catch_up_with(RankId rank);
  void finish();  // The same for all ranks. Then it closes their streams.

 private:
  // The streams that lead to one of mpiexec's outputs.
  struct Channel {
    EventLoop streams;  // It is not polled while there is no credit.
    long credit = 256 << 10;
  };

  struct Stream final : plugin::sockets::Watcher {
    Stream(Capture& capture, RankId rank, bool errors, Channel& channel, Descriptor source)
        : capture(capture), rank(rank), errors(errors), channel(channel), source(std::move(source)) {}
    bool on_ready() override { return capture.read(*this) || !source; }

    Capture& capture;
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
