// Writes the ranks' output, and mpiexec's own messages, to mpiexec's standard output and error.
#pragma once

#include <poll.h>

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/mpiexec/lines.hpp"
#include "tools/mpiexec/protocol.hpp"
#include "tools/mpiexec/sink.hpp"

namespace tessera::launcher {

class Output {
 public:
  struct Trouble {
    int status;
    std::string message;
  };

  explicit Output(OutputOptions options);

  Destination destination() const { return destination_; }
  void add_job(JobNumber job, int ranks);

  void take(Node node, const Printed& printed);
  // For what the hosts have sent, as far as there is room for more.
  std::vector<std::pair<Node, Credit>> take_credits();

  void add_interests(std::vector<pollfd>& interests) const;
  void flush();  // Writes what it can without waiting.
  void tick();   // Call several times a second.

  void catch_up_with(RankId rank);  // Writes its unfinished lines, so that a message can follow them.
  void finish();                    // The same for all ranks.
  void say(std::string_view message);

  bool delivered() const;
  bool holding_ranks_back() const;
  const std::optional<Trouble>& trouble() const { return trouble_; }

 private:
  struct Stream;

  // A sink, and the streams that lead to it.
  struct Channel {
    Sink sink;
    std::map<Node, int> owed{};  // Bytes of credit.
    Stream* in_mid_line = nullptr;
  };

  struct Stream {
    RankId rank;
    bool errors;
    Channel& channel;
    std::string file{};
    LineBuffer lines{};
    int ticks_held = 0;
  };

  void show_unfinished(Stream& stream) { deliver(stream, stream.lines.take_unfinished(label_for(stream))); }
  Stream& stream_of(RankId rank, bool errors);
  void close_stream(RankId rank, bool errors);
  void deliver(Stream& stream, std::string_view text);
  void copy_to_file(const Stream& stream, std::string_view text);
  static void end_line(Channel& channel);
  std::string label_for(const Stream& stream) const;
  bool labelled() const { return options_.tag != OutputOptions::Tag::none || options_.timestamps; }

  OutputOptions options_;
  Destination destination_;
  // Just one if both outputs are the same file, whose lines must not mix either.
  std::deque<Channel> channels_;
  std::map<std::pair<RankId, bool>, Stream> streams_;  // By rank, and whether it is for errors.
  int ticks_without_reader_ = 0;
  std::optional<Trouble> trouble_;
};

}  // namespace tessera::launcher
