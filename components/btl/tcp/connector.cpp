#include "connector.hpp"

#include <algorithm>

namespace tessera::tcp {
namespace {

using namespace std::chrono_literals;

constexpr auto head_start = 250ms;

constexpr auto pause_between_dials = 250ms;

// A listener with too many pending connections drops those that are slow to greet, so a client dials again.
// It also drops a wrong greeting, so the redials are limited.
constexpr int most_prompt_redials = 8;
constexpr auto prompt = 5s;

// The errors of a link that is down. EADDRNOTAVAIL comes while an interface lacks its address.
bool is_transient(int error) {
  return error == ENETDOWN || error == ENETUNREACH || error == EHOSTDOWN || error == EHOSTUNREACH ||
         error == ETIMEDOUT || error == EADDRNOTAVAIL;
}

}  // namespace

Connector::Connector(EventLoop& loop, Established established, GivenUp given_up, tessera_process peer,
                     std::vector<Address> candidates)
    : loop_{loop},
      established_{std::move(established)},
      given_up_{std::move(given_up)},
      peer_{peer},
      untried_{candidates.rbegin(), candidates.rend()} {}

void Connector::Attempt::dial() {
  handshake = {};
  dial_again = false;
  began = Clock::now();
  if (std::exchange(answered, false)) unanswered_since = began;
  silence = {};
  socket = start_connecting(address);
  if (!socket) return on_error(errno);
  keep_alive(socket);
  require_watched(owner.loop_.add(socket, *this));
}

// A host must answer in time even if the peer's process is busy. Each dial gets a third of the limit, even if
// a program that seldom calls MPI started it late.
void Connector::Attempt::keep_time_limits(Time now) {
  if (!socket) return;
  answered = answered || is_connected(socket.get());
  if (answered) {
    if (handshake.has_greeted() && silence.is_silent(socket, now)) fail("it no longer answers");
  } else if (now - unanswered_since > silence_limit() && now - began > silence_limit() / 3) {
    fail("no answer");
  }
}

// The limit applies to when the dial began, since this process may see its outcome much later.
void Connector::Attempt::on_error(int error) {
  dial_again = !answered && is_transient(error) && began - unanswered_since < silence_limit() * 2 / 3;
  fail(std::strerror(error));
}

void Connector::Attempt::fail(const char* reason) {
  hang_up();
  failure = reason;
}

void Connector::Attempt::hang_up() {
  if (socket) owner.loop_.remove(socket);
  socket = {};
}

bool Connector::Attempt::on_ready() {
  if (!socket) return false;
  const HandshakeState state =
      handshake.advance(socket, credentials_of(owner.peer_), job().name_of(job().self()));
  answered = answered || handshake.has_greeted();
  if (state == HandshakeState::lost) on_lost(errno);
  if (state == HandshakeState::other_protocol)
    fail(handshake.servers_protocol() == protocol_mark(!must_encrypt())
             ? "only one of the two ranks has mpi_encrypt set"
             : "something else listens there");
  if (state == HandshakeState::wrong_proof) fail("the listener there is not of this job");
  if (state != HandshakeState::done) return true;
  owner.loop_.remove(socket);
  plugin::verbose(1, "connected to rank %u at %s", static_cast<unsigned>(owner.peer_),
                  address.text().c_str());
  owner.established_(owner.peer_, std::move(socket), Role::client);
  return true;
}

void Connector::Attempt::on_lost(int error) {
  if (!handshake.has_greeted() || is_transient(error)) return on_error(error);
  if (Clock::now() - began < prompt) ++redials;
  dial_again = redials < most_prompt_redials;
  fail("another process listens there");
}

// An attempt that has sent its greeting goes on, since the peer may already be sending through it.
void Connector::stop() {
  stopped_ = true;
  for (Attempt& attempt : attempts_)
    if (!attempt.handshake.has_greeted()) attempt.fail("no longer needed");
}

bool Connector::awaits_welcome() const {
  return std::ranges::any_of(
      attempts_, [](const Attempt& attempt) { return attempt.socket && attempt.handshake.has_greeted(); });
}

bool Connector::tidy(Time now) {
  const auto is_open = [](const Attempt& attempt) { return static_cast<bool>(attempt.socket); };
  const auto none_open = [&] { return std::ranges::none_of(attempts_, is_open); };
  for (Attempt& attempt : attempts_) attempt.keep_time_limits(now);
  if (stopped_) return none_open();
  for (Attempt& attempt : attempts_)
    if (attempt.dial_again && now - attempt.began >= pause_between_dials) attempt.dial();
  while (!untried_.empty() && (none_open() || now - attempts_.back().began > head_start)) {
    attempts_.emplace_back(*this, untried_.back()).dial();
    untried_.pop_back();
  }
  if (!none_open() || std::ranges::any_of(attempts_, &Attempt::dial_again)) return false;
  give_up();
  return true;
}

void Connector::give_up() const {
  std::string reasons = attempts_.empty() ? "it offers no address beyond its own host" : "";
  for (const Attempt& attempt : attempts_)
    reasons.append(reasons.empty() ? "" : "; ")
        .append(attempt.address.text())
        .append(": ")
        .append(attempt.failure);
  given_up_(peer_, ("no connection can be made (" + reasons +
                    "). If that rank is still running, check firewalls and btl_tcp_if_include")
                       .c_str());
}

}  // namespace tessera::tcp
