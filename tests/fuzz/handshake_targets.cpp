// How the two ends of a TCP connection meet, and how a daemon says where it listens.
#include <sys/socket.h>

#include <tessera/sockets/handshake.hpp>

#include "fuzz.hpp"
#include "tools/mpiexec/tree/contact.hpp"

namespace tessera::fuzz {
namespace {

using namespace plugin::sockets;

constexpr std::uint8_t secret[16] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3};
constexpr Credentials credentials{launcher::link_protocol, secret};

// One party's socket, and the other end of it, at which the network sits.
struct Line {
  Line() {
    int ends[2];
    require(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0, "a socket pair can be made");
    party = Descriptor{ends[0]};
    network = Descriptor{ends[1]};
  }

  // Gives the party these bytes in pieces, and lets it read after each until it has decided.
  HandshakeState feed(std::string_view bytes, std::size_t piece, auto advance) const {
    HandshakeState state = HandshakeState::pending;
    for (std::size_t at = 0; at < bytes.size(); at += piece) {
      const std::string_view part = bytes.substr(at, piece);
      require(::send(network.get(), part.data(), part.size(), 0) == std::ssize(part), "a piece can be sent");
      if (state == HandshakeState::pending) state = advance();
    }
    return state;
  }

  Descriptor party;
  Descriptor network;
};

std::string drain(const Descriptor& socket) {
  std::string bytes(256, '\0');
  bytes.resize(std::max<ssize_t>(::recv(socket.get(), bytes.data(), bytes.size(), 0), 0));
  return bytes;
}

// Flips the bits that the front of the input has set. Returns whether there were any.
bool tamper(std::string& message, std::string_view& input) {
  const std::string original = message;
  for (char& byte : message) byte = static_cast<char>(byte ^ take_byte(input));
  return message != original;
}

// A true client and a true server, with a network between them that may change any bit.
void check_tampered_handshake(std::string_view input, std::size_t piece) {
  constexpr std::uint64_t name = 7;
  const Line client_line;
  const Line server_line;
  ClientHandshake client;
  ServerHandshake server;
  const auto advance_client = [&] { return client.advance(client_line.party, credentials, name); };

  require(server.send_challenge(server_line.party, credentials.protocol), "a challenge can be sent");
  std::string challenge = drain(server_line.network);
  bool is_tampered = tamper(challenge, input);
  if (client_line.feed(challenge, piece, advance_client) != HandshakeState::pending)
    return require(is_tampered, "a client answers a true challenge");

  std::string greeting = drain(client_line.network);
  is_tampered |= tamper(greeting, input);
  const HandshakeState greeted = server_line.feed(
      greeting + "frames", piece, [&] { return server.read_greeting(server_line.party, credentials); });
  require(greeted == (is_tampered ? HandshakeState::wrong_proof : HandshakeState::done),
          "a server accepts just the true greeting");
  require(drain(server_line.party) == "frames", "a server reads nothing beyond the greeting");
  if (is_tampered) return;
  require(server.client() == name, "a server learns its client's name");

  require(server.send_welcome(server_line.party, credentials), "a welcome can be sent");
  std::string welcome = drain(server_line.network);
  is_tampered = tamper(welcome, input);
  require(client_line.feed(welcome + "frames", piece, advance_client) ==
              (is_tampered ? HandshakeState::wrong_proof : HandshakeState::done),
          "a client accepts just the true welcome");
  require(drain(client_line.party) == "frames", "a client reads nothing beyond the welcome");
}

// Each of the two with a stranger, who sends the input and hangs up.
void check_stranger(std::string_view input, std::size_t piece) {
  input = input.substr(0, 2 * sizeof(Greeting));
  const auto meet = [&](auto advance) {
    const Line line;
    HandshakeState state = line.feed(input, piece, [&] { return advance(line.party); });
    ::shutdown(line.network.get(), SHUT_WR);
    for (int turn = 0; turn < 2 && state == HandshakeState::pending; ++turn) state = advance(line.party);
    require(state != HandshakeState::pending && state != HandshakeState::done, "a stranger is turned away");
  };
  ClientHandshake client;
  meet([&](const Descriptor& socket) { return client.advance(socket, credentials); });
  ServerHandshake server;
  require(server.send_challenge(Line{}.party, credentials.protocol), "a challenge can be sent");
  meet([&](const Descriptor& socket) { return server.read_greeting(socket, credentials); });
}

void check_tcp_handshake(std::string_view input) {
  const std::size_t piece = take_byte(input) + 1;
  check_tampered_handshake(input, piece);
  check_stranger(input, piece);
}

void check_daemon_report(std::string_view input) {
  const std::optional<launcher::Report> report = launcher::read_report(input);
  if (!report) return;
  require(launcher::has_report_mark(input), "a line that may hold a secret is known as such");
  const auto* contact = std::get_if<launcher::Contact>(&report->news);
  if (!contact) return;
  require(contact->addresses.size() <= launcher::most_addresses, "a daemon has few addresses");
  const std::string line = launcher::report_line(report->label, *contact);
  const std::optional<launcher::Report> again = launcher::read_report(line);
  require(again && launcher::report_line(again->label, std::get<launcher::Contact>(again->news)) == line,
          "a report survives being written");
}

const Target all[] = {{"tcp_handshake", check_tcp_handshake}, {"daemon_report", check_daemon_report}};

}  // namespace
}  // namespace tessera::fuzz
