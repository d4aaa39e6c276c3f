#include "connector.hpp"

#include <algorithm>

namespace tessera::tcp {
namespace {

using namespace std::chrono_literals;

constexpr auto head_start = 250ms;

constexpr auto pause_between_dials = 250ms;

// A listener that is oversubscribed drops those who are slow to greet it. It also drops a wrong greeting, so
// this cannot be endless.
constexpr int most_prompt_redials = 8;
constexpr auto prompt = 5s;

// What a link that is down can cause. The last comes while an interface lacks its address.
bool may_pass(int error) {
  return error == ENETDOWN || error == ENETUNREACH || error == EHOSTDOWN || error == EHOSTUNREACH ||
         error == ETIMEDOUT || error == EADDRNOTAVAIL;
}

}  // namespace

Connector::Connector(const Poller& poller, Established established, GivenUp given_up, tessera_process peer,
                     std::vector<Address> candidates)
    : poller_{poller},
      established_{std::move(established)},
      given_up_{std::move(given_up)},
      peer_{peer},
      untried_{candidates.rbegin(), candidates.rend()} {}

void Connector::Attempt::dial() {
  challenge = {};
  welcome = {};
  dial_again = false;
  began = Clock::now();
  if (std::exchange(answered, false)) unanswered_since = began;
  silence = {};
  nonce = random_nonce();
  sockaddr_storage storage;
  const socklen_t length = address.to(storage);
  Descriptor dialled{::socket(storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  if (!dialled ||
      (connect(dialled.get(), reinterpret_cast<sockaddr*>(&storage), length) != 0 && errno != EINPROGRESS))
    return on_error(errno);
  socket = std::move(dialled);
  keep_alive(socket);
  owner.poller_.add(socket, *this);
}

// The kernels' own handshake needs nothing of the peer's process. Each dial gets its share of the limit,
// however late a program that seldom calls MPI has made it.
void Connector::Attempt::keep_time_limits(Clock::time_point now) {
  if (!socket) return;
  answered = answered || has_answered();
  if (answered) {
    if (challenge.is_complete() && silence.is_silent(socket, now)) fail("it no longer answers");
  } else if (now - unanswered_since > silence_limit() && now - began > silence_limit() / 3) {
    fail("no answer");
  }
}

// What counts is when the dial began, and not when this process came to look at its outcome.
void Connector::Attempt::on_error(int error) {
  dial_again = !answered && may_pass(error) && began - unanswered_since < silence_limit() * 2 / 3;
  fail(std::strerror(error));
}

void Connector::Attempt::fail(const char* reason) {
  hang_up();
  failure = reason;
}

void Connector::Attempt::hang_up() {
  if (socket) owner.poller_.remove(socket);
  socket = {};
}

bool Connector::Attempt::has_answered() const {
  sockaddr_storage storage;
  socklen_t length = sizeof storage;
  return getpeername(socket.get(), reinterpret_cast<sockaddr*>(&storage), &length) == 0;
}

bool Connector::Attempt::on_ready() {
  if (!socket) return false;
  if (challenge.is_complete()) {
    on_welcome();
  } else {
    on_challenge();
  }
  return true;
}

void Connector::Attempt::on_challenge() {
  const auto state = challenge.read(socket);
  if (state == Arriving<Challenge>::State::incomplete) return;
  if (state == Arriving<Challenge>::State::lost) return on_error(errno);
  answered = true;
  if (challenge.message.mark != protocol_mark) return fail("something else listens there");
  const std::uint64_t self = own_name();
  // If this fails, so does the next read.
  send_message(socket, Greeting{self, nonce,
                                proof(Role::connector, self, owner.peer_, challenge.message.nonce, nonce)});
}

void Connector::Attempt::on_welcome() {
  const auto state = welcome.read(socket);
  if (state == Arriving<Welcome>::State::incomplete) return;
  if (state == Arriving<Welcome>::State::lost) {
    if (may_pass(errno)) return on_error(errno);
    if (Clock::now() - began < prompt) ++redials;
    dial_again = redials < most_prompt_redials;
    return fail("another process listens there");
  }
  if (welcome.message.proof != proof(Role::listener, own_name(), owner.peer_, challenge.message.nonce, nonce))
    return fail("the listener there is not of this job");
  owner.poller_.remove(socket);
  plugin::verbose(1, "connected to rank %u at %s", static_cast<unsigned>(owner.peer_),
                  address.text().c_str());
  owner.established_(owner.peer_, std::move(socket));
}

// An attempt that has sent its greeting goes on, since the peer may already be sending through it.
void Connector::stop() {
  stopped_ = true;
  for (Attempt& attempt : attempts_)
    if (!attempt.challenge.is_complete()) attempt.fail("no longer needed");
}

bool Connector::awaits_welcome() const {
  return std::ranges::any_of(
      attempts_, [](const Attempt& attempt) { return attempt.socket && attempt.challenge.is_complete(); });
}

bool Connector::tidy(Clock::time_point now) {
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
