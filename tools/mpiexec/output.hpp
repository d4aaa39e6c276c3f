// Carries the ranks' output, and mpiexec's own messages, to mpiexec's standard output and error.
#pragma once

#include <poll.h>

#include <array>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "core/descriptor.hpp"
#include "tools/mpiexec/lines.hpp"
#include "tools/mpiexec/options.hpp"
#include "tools/mpiexec/sink.hpp"

namespace tessera::launcher {

class Output {
 public:
  struct Trouble {
    int status;
    std::string message;
  };

  Output(OutputOptions options, int ranks);

  // Call for each rank in turn. Returns what becomes its standard output and error.
  std::array<Descriptor, 2> connect_next_rank();

  void add_interests(std::vector<pollfd>& interests) const;
  void pump();  // Reads and writes what it can without waiting.
  void tick();  // Call several times a second.

  void catch_up_with(
      int rank);  // Takes all that the rank has written so far, so that a message can follow it.
  void finish();  // The same for all ranks, after which none is heard any more.
  void say(std::string_view message);

  bool delivered() const;
  bool holding_ranks_back() const;
  const std::optional<Trouble>& trouble() const { return trouble_; }

 private:
  struct Stream;

  // A sink, and the streams that lead to it.
  struct Channel {
    Sink sink;
    Descriptor ready_streams;  // An epoll set, which is not asked while the sink is full.
    Stream* in_mid_line = nullptr;
  };

  struct Stream {
    int rank;
    bool errors;
    Channel& channel;
    Descriptor source;
    std::string file{};
    LineBuffer lines{};
    int ticks_held = 0;
  };

  Descriptor open_stream(int rank, bool errors, Channel& channel);
  bool read(Stream& stream);
  void drain(Stream& stream);
  void close(Stream& stream);
  void deliver(Stream& stream, std::string_view text);
  void copy_to_file(const Stream& stream, std::string_view text);
  static void end_line(Channel& channel);
  std::string label_for(const Stream& stream) const;
  bool labelled() const { return options_.tag != OutputOptions::Tag::none || options_.timestamps; }

  OutputOptions options_;
  int ranks_;
  std::deque<Channel>
      channels_;  // Just one if both outputs are the same file, whose lines must not mix either.
  std::deque<Stream> streams_;  // Two for each rank.
  int ticks_without_reader_ = 0;
  std::optional<Trouble> trouble_;
};

}  // namespace tessera::launcher
