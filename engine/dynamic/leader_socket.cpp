#include "engine/dynamic/leader_socket.hpp"

#include <sys/socket.h>

#include <cerrno>
#include <cstring>
#include <tessera/serialise.hpp>

#include "engine/messaging/failure_monitor.hpp"
#include "engine/messaging/progress.hpp"
#include "runtime/job.hpp"

namespace tessera {
namespace {

using namespace std::chrono_literals;

// What precedes the characters of a serialised mark and text.
struct Head {
  std::uint32_t mark;
  std::uint32_t bytes;
};

constexpr std::uint32_t longest_text = 1U << 30;
constexpr auto time_for_a_record = 45s;

bool must_encrypt() { return runtime::job_services().must_encrypt() != 0; }

// "Con", the version of the connect handshake, and whether the job must encrypt.
std::uint32_t protocol_mark(bool is_encrypted) { return is_encrypted ? 0x846e6f43 : 0x046e6f43; }

}  // namespace

// The btls have no descriptor in this loop, so they are polled between naps that grow longer.
void SocketWait::pause() {
  constexpr int longest_nap_milliseconds = 10;
  idle_rounds_ = progress() ? 0 : std::min(idle_rounds_ + 1, 16 * longest_nap_milliseconds);
  if (const auto now = std::chrono::steady_clock::now(); now - last_check_ > 1s) {
    last_check_ = now;
    check_for_silent_losses(main_worker());
  }
  constexpr auto describe = [] { return std::string{"for another job"}; };
  show_polling_now_and_then(WaitDescription::of(describe));
  loop.wake_at(std::chrono::steady_clock::now() + (idle_rounds_ + 15) / 16 * 1ms);
  const Unlocked unlocked{Unlocked::to_wait};
  loop.wait();
}

void LeaderSocket::start_tls(plugin::sockets::Role role, std::string key) try {
  swap("");  // So that a job that does not encrypt is told so, and gets no TLS records to wonder about.
  tls_ = std::make_unique<plugin::sockets::TlsSession>(role, std::move(key));
} catch (const plugin::sockets::TlsFailure& failure) {
  fail(error_class_, "{}", failure.what());
}

std::string LeaderSocket::swap(const std::string& text) try {
  const std::string outgoing = plugin::serialise(protocol_mark(must_encrypt()), text);
  std::string incoming(sizeof(Head), '\0');
  std::size_t sent = 0;
  std::size_t received = 0;

  for (SocketWait wait;;) {
    sent += write(std::as_bytes(std::span{outgoing}).subspan(sent));
    if (received < incoming.size())
      received += read(std::as_writable_bytes(std::span{incoming}).subspan(received));
    if (received == sizeof(Head) && incoming.size() == sizeof(Head)) {
      const Head theirs = plugin::deserialise<Head>(incoming).value();
      check_mark(theirs.bytes <= longest_text ? theirs.mark : 0);
      incoming.resize(sizeof theirs + theirs.bytes);
    }
    const bool is_reading = received < incoming.size();
    const bool can_send_text = sent < outgoing.size() && (!tls_ || tls_->is_established());
    const bool is_writing = can_send_text || (tls_ && tls_->unsent() > 0);
    if (!is_reading && !is_writing) return incoming.substr(sizeof(Head));
    if (is_reading && tls_ && tls_->has_input()) continue;
    wait.loop.wake_on(socket_, static_cast<short>((is_writing ? POLLOUT : 0) | (is_reading ? POLLIN : 0)));
    wait.pause();
  }
} catch (const plugin::sockets::TlsFailure& failure) {
  fail(error_class_, "the encrypted stream from the other job was altered on its way; check the network ({})",
       failure.what());
}

std::size_t LeaderSocket::write(std::span<const std::byte> text) {
  if (!tls_) return write_to_socket(text);
  const std::size_t taken = tls_->encrypt(text);
  tls_->note_sent(write_to_socket(tls_->output()));
  return taken;
}

std::size_t LeaderSocket::read(std::span<std::byte> room) {
  if (!tls_) return read_from_socket(room);
  if (!tls_->has_input()) {
    const std::size_t count = read_from_socket(tls_->input_room());
    const auto now = plugin::sockets::Clock::now();
    if (count > 0) last_arrival_ = now;
    // The other leader writes a whole text in one call, so only a raised length leaves a record unfinished.
    if (tls_->awaits_rest_of_record() && now - last_arrival_ > time_for_a_record)
      throw plugin::sockets::TlsFailure{"a record never ends"};
    tls_->note_received(count);
  }
  return tls_->decrypt(room);
}

std::size_t LeaderSocket::write_to_socket(std::span<const std::byte> bytes) const {
  if (bytes.empty()) return 0;
  return checked_count(::send(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL));
}

std::size_t LeaderSocket::read_from_socket(std::span<std::byte> room) const {
  return checked_count(::recv(socket_, room.data(), room.size(), MSG_DONTWAIT));
}

std::size_t LeaderSocket::checked_count(ssize_t outcome) const {
  if (outcome == 0) fail(error_class_, "the other side has hung up");
  if (outcome < 0 && !plugin::sockets::would_block())
    fail(error_class_, "cannot talk to the other side: {}", std::strerror(errno));
  return static_cast<std::size_t>(std::max<ssize_t>(outcome, 0));
}

void LeaderSocket::check_mark(std::uint32_t mark) const {
  if (mark == protocol_mark(!must_encrypt()))
    fail(error_class_, "only {} job runs with --encrypt; give it to both or to neither",
         must_encrypt() ? "this" : "the other");
  if (mark != protocol_mark(must_encrypt()))
    fail(error_class_, "the other side is not this release of Tessera");
}

}  // namespace tessera
