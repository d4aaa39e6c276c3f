// Accepts connections, and hands on those that prove to come from the job.
#pragma once

#include <list>

#include "addresses.hpp"
#include "handshake.hpp"

namespace tessera::tcp {

struct PortRange {
  int first;  // 0 leaves the choice to the kernel.
  int count;
};

class Listener {
 public:
  Listener(const Poller& poller, Established established)
      : poller_{poller}, established_{std::move(established)} {}

  // Listens on each of the addresses where it can, and returns those with their ports.
  std::vector<Address> listen_on(const std::vector<Address>& addresses, PortRange ports);

  // Forgets those who have left. Not from within a dispatch.
  void tidy();

 private:
  struct Door final : Watcher {
    Door(Listener& listener, Descriptor listening) : owner{listener}, socket{std::move(listening)} {}
    bool on_ready() override;

    Listener& owner;
    Descriptor socket;
  };

  struct Visitor final : Watcher {
    Visitor(Listener& listener, Descriptor accepted) : owner{listener}, socket{std::move(accepted)} {}
    bool on_ready() override;
    Descriptor leave();

    Listener& owner;
    Descriptor socket;
    std::uint64_t nonce = random_nonce();
    Arriving<Greeting> greeting;
  };

  void admit(Descriptor socket);

  const Poller& poller_;
  Established established_;
  std::list<Door> doors_;
  std::list<Visitor> visitors_;  // Oldest first.
};

}  // namespace tessera::tcp
