#include "listener.hpp"

#include <algorithm>

#include "silence.hpp"

namespace tessera::tcp {
namespace {

// A client that does not greet may be a rank that computes, so it has no time limit. There is room for all
// ranks and this many other clients. Beyond that the oldest is dropped, and connects again if it is a rank.
constexpr int room_for_strays = 128;

}  // namespace

std::vector<Address> Listener::listen_on(const std::vector<Address>& addresses, PortRange ports) {
  std::vector<Address> open;
  for (Address address : addresses) {
    Descriptor socket = listen_at(address, ports);
    if (!socket) continue;
    ListeningSocket& listening = sockets_.emplace_back(*this, std::move(socket));
    require_watched(loop_.add(listening.socket, listening));
    open.push_back(address);
  }
  return open;
}

// Accepts many at once, since the next call of MPI may be far off.
bool Listener::ListeningSocket::on_ready() {
  int admitted = 0;
  for (; admitted < room_for_strays; ++admitted) {
    Descriptor accepted = accept_from(socket);
    if (!accepted) break;
    owner.admit(std::move(accepted));
  }
  if (admitted > 0) return true;
  if (errno != EMFILE && errno != ENFILE) return false;
  for (PendingConnection& client : owner.pending_)
    if (client.release()) return true;
  plugin::fatal("no descriptor is left for a connection; raise the limit with ulimit -n");
}

void Listener::admit(Descriptor socket) {
  const auto is_present = [](const PendingConnection& client) { return static_cast<bool>(client.socket); };
  if (std::count_if(pending_.begin(), pending_.end(), is_present) >= job().job_size() + room_for_strays)
    std::find_if(pending_.begin(), pending_.end(), is_present)->release();
  keep_alive(socket);
  PendingConnection& client = pending_.emplace_back(*this, std::move(socket));
  require_watched(loop_.add(client.socket, client));
  if (!client.handshake.send_challenge(client.socket, protocol_mark())) client.release();
}

bool Listener::PendingConnection::on_ready() {
  if (!socket) return false;
  const Credentials credentials = credentials_of(job().self());
  const HandshakeState state = handshake.read_greeting(socket, credentials);
  if (state == HandshakeState::pending) return false;
  Descriptor released = release();
  tessera_process peer = 0;
  if (state != HandshakeState::done || job().process_named(handshake.client(), &peer) != MPI_SUCCESS) {
    plugin::verbose(1, "dropped a connection that did not prove to come from this job");
  } else if (handshake.send_welcome(released, credentials)) {
    owner.established_(peer, std::move(released), Role::server);
  }
  return true;
}

Descriptor Listener::PendingConnection::release() {
  if (socket) owner.loop_.remove(socket);
  return std::move(socket);
}

void Listener::tidy() {
  pending_.remove_if([](const PendingConnection& client) { return !client.socket; });
}

}  // namespace tessera::tcp
