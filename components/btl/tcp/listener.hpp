// Accepts connections, and hands on those that prove to come from the job.
#pragma once

#include <list>

#include "addresses.hpp"
#include "socket.hpp"

namespace tessera::tcp {

class Listener {
 public:
  Listener(EventLoop& loop, Established established) : loop_{loop}, established_{std::move(established)} {}

  // Listens on each of the addresses where it can, and returns those with their ports.
  std::vector<Address> listen_on(const std::vector<Address>& addresses, PortRange ports);

  // Frees the connections whose handshake has ended. It may not be called by a watcher.
  void tidy();

 private:
  struct ListeningSocket final : Watcher {
    ListeningSocket(Listener& listener, Descriptor listening)
        : owner{listener}, socket{std::move(listening)} {}
    bool on_ready() override;

    Listener& owner;
    Descriptor socket;
  };

  struct PendingConnection final : Watcher {
    PendingConnection(Listener& listener, Descriptor accepted)
        : owner{listener}, socket{std::move(accepted)} {}
    bool on_ready() override;
    Descriptor release();

    Listener& owner;
    Descriptor socket;
    ServerHandshake handshake;
  };

  void admit(Descriptor socket);

  EventLoop& loop_;
  Established established_;
  std::list<ListeningSocket> sockets_;
  std::list<PendingConnection> pending_;  // Oldest first.
};

}  // namespace tessera::tcp
