// Makes a connection to one peer.
//
// A peer that does not answer may just be computing, so the next address is tried beside the earlier ones,
// and not instead of them. An unreachable address is tried again for a while, since a link may be down.
#pragma once

#include <list>

#include "addresses.hpp"
#include "silence.hpp"

namespace tessera::tcp {

using GivenUp = std::function<void(tessera_process, const char* reason)>;

class Connector {
 public:
  Connector(EventLoop& loop, Established established, GivenUp given_up, tessera_process peer,
            std::vector<Address> candidates);

  // Call it once there is a connection to the peer, whichever side made it.
  void stop();

  // Whether the peer may already count on a connection that is not yet established here.
  bool awaits_welcome() const;

  // Starts, repeats and gives up attempts as time passes, and reports it if all have failed. Returns
  // whether nothing is left to do. It may not be called by a watcher.
  bool tidy(Time now);

  tessera_process peer() const { return peer_; }

 private:
  struct Attempt final : Watcher {
    Attempt(Connector& connector, const Address& to) : owner{connector}, address{to} {}
    ~Attempt() { hang_up(); }

    void dial();
    void keep_time_limits(Time now);
    bool on_ready() override;
    void on_lost(int error);
    void on_error(int error);
    void fail(const char* reason);
    void hang_up();

    Connector& owner;
    Address address;
    Descriptor socket;
    Time began;                            // When the latest dial began.
    Time unanswered_since = Clock::now();  // The first dial since the last answer.
    bool answered = false;
    SilenceDetector silence;
    ClientHandshake handshake;
    int redials = 0;
    bool dial_again = false;
    const char* failure = nullptr;
  };

  void give_up() const;

  EventLoop& loop_;
  Established established_;
  GivenUp given_up_;
  tessera_process peer_;
  std::vector<Address> untried_;  // Best last.
  std::list<Attempt> attempts_;
  bool stopped_ = false;
};

}  // namespace tessera::tcp
