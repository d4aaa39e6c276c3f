// Makes a connection to one peer.
//
// Silence proves nothing, as the peer may be computing. So the next address is tried beside the earlier ones,
// and not instead of them. An address that cannot be reached is tried again for a while, as a link may be
// down.
#pragma once

#include <list>

#include "addresses.hpp"
#include "handshake.hpp"
#include "silence.hpp"

namespace tessera::tcp {

using GivenUp = std::function<void(tessera_process, const char* reason)>;

class Connector {
 public:
  Connector(const Poller& poller, Established established, GivenUp given_up, tessera_process peer,
            std::vector<Address> candidates);

  // The peer can be reached now, by this connector's work or by its own.
  void stop();

  // Whether the peer may already count on a connection that is not yet established here.
  bool awaits_welcome() const;

  // Starts, repeats and gives up attempts as time passes, and reports it if all have failed. Returns
  // whether nothing is left to do. Not from within a dispatch.
  bool tidy(Clock::time_point now);

  tessera_process peer() const { return peer_; }

 private:
  struct Attempt final : Watcher {
    Attempt(Connector& connector, const Address& to) : owner{connector}, address{to} {}
    Attempt(const Attempt&) = delete;
    Attempt& operator=(const Attempt&) = delete;
    ~Attempt() { hang_up(); }

    void dial();
    void keep_time_limits(Clock::time_point now);
    bool on_ready() override;
    void on_challenge();
    void on_welcome();
    void on_error(int error);
    void fail(const char* reason);
    void hang_up();
    bool has_answered() const;

    Connector& owner;
    Address address;
    Descriptor socket;
    Clock::time_point began;                            // The latest dial.
    Clock::time_point unanswered_since = Clock::now();  // The first of those that no host has answered.
    bool answered = false;
    SilenceDetector silence;
    std::uint64_t nonce = 0;
    Arriving<Challenge> challenge;
    Arriving<Welcome> welcome;
    int redials = 0;
    bool dial_again = false;
    const char* failure = nullptr;
  };

  void give_up() const;

  const Poller& poller_;
  Established established_;
  GivenUp given_up_;
  tessera_process peer_;
  std::vector<Address> untried_;  // Best last.
  std::list<Attempt> attempts_;
  bool stopped_ = false;
};

}  // namespace tessera::tcp
