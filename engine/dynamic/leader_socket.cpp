#include "engine/dynamic/leader_socket.hpp"

#include <sys/socket.h>

#include <cerrno>
#include <cstring>
#include <tessera/serialise.hpp>

#include "engine/messaging/failure_monitor.hpp"
#include "engine/messaging/progress.hpp"

namespace tessera {
namespace {

using namespace std::chrono_literals;

// What precedes the characters of a serialised mark and text.
struct Head {
  std::uint32_t mark;
  std::uint32_t bytes;
};

constexpr std::uint32_t protocol_mark = 0x046e6f43;  // "Con", and the version of the connect handshake.
constexpr std::uint32_t longest_text = 1U << 30;

}  // namespace

// The btls have no descriptor in this loop, so they are polled between naps that grow longer.
void SocketWait::pause() {
  constexpr int longest_nap_milliseconds = 10;
  idle_rounds_ = progress() ? 0 : std::min(idle_rounds_ + 1, 16 * longest_nap_milliseconds);
  if (const auto now = std::chrono::steady_clock::now(); now - last_check_ > 1s) {
    last_check_ = now;
    check_for_silent_losses(main_worker());
  }
  loop.wake_at(std::chrono::steady_clock::now() + (idle_rounds_ + 15) / 16 * 1ms);
  const Unlocked unlocked{Unlocked::to_wait};
  loop.wait();
}

std::string swap_over_socket(int socket, const std::string& text, int error_class) {
  const std::string outgoing = plugin::serialise(protocol_mark, text);
  std::string incoming(sizeof(Head), '\0');
  std::size_t sent = 0;
  std::size_t received = 0;

  const auto count = [&](ssize_t outcome) {
    if (outcome == 0) fail(error_class, "the other side has hung up");
    if (outcome < 0 && errno != EAGAIN && errno != EINTR)
      fail(error_class, "cannot talk to the other side: {}", std::strerror(errno));
    return static_cast<std::size_t>(std::max<ssize_t>(outcome, 0));
  };

  for (SocketWait wait;;) {
    if (sent < outgoing.size())
      sent += count(::send(socket, &outgoing[sent], outgoing.size() - sent, MSG_DONTWAIT | MSG_NOSIGNAL));
    if (received < incoming.size())
      received += count(::recv(socket, &incoming[received], incoming.size() - received, MSG_DONTWAIT));
    if (received == sizeof(Head) && incoming.size() == sizeof(Head)) {
      const Head theirs = plugin::deserialise<Head>(incoming).value();
      if (theirs.mark != protocol_mark || theirs.bytes > longest_text)
        fail(error_class, "the other side is not this release of Tessera");
      incoming.resize(sizeof theirs + theirs.bytes);
    }
    const auto events = static_cast<short>((sent < outgoing.size() ? POLLOUT : 0) |
                                           (received < incoming.size() ? POLLIN : 0));
    if (events == 0) return incoming.substr(sizeof(Head));
    wait.loop.wake_on(socket, events);
    wait.pause();
  }
}

}  // namespace tessera
