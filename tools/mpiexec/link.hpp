// The channel between two neighbours in the tree. It never waits.
#pragma once

#include <poll.h>

#include <vector>

#include "core/os/descriptor.hpp"
#include "tools/mpiexec/clock.hpp"
#include "tools/mpiexec/wire.hpp"

namespace tessera::launcher {

class Link {
 public:
  enum class Towards { parent, child };

  Link(Towards towards, Descriptor input, Descriptor output);

  void send(const Letter& letter);
  void flush();
  // Returns whether there may be more. Throws Garbled.
  bool receive(std::vector<Letter>& letters);
  void add_interests(std::vector<pollfd>& interests) const;
  void tick();  // Sends heartbeats.
  void close();

  bool is_open() const { return static_cast<bool>(input_); }
  bool has_answered() const { return reader_.greeted(); }
  std::string_view noise() const { return reader_.noise(); }
  // Counted in ticks, so that the time for which we were suspended ourselves is not held against the other.
  int silent_seconds() const { return silent_ticks_ / ticks_per_second; }

 private:
  // Until the daemon runs, a login script might read what is meant for it.
  bool may_write() const { return output_ && has_answered() && sent_ < queue_.size(); }

  Towards towards_;
  Descriptor input_;
  Descriptor output_;
  FrameReader reader_;
  std::string queue_;
  std::size_t sent_ = 0;
  int silent_ticks_ = 0;
  int ticks_since_sending_ = 0;
};

}  // namespace tessera::launcher
