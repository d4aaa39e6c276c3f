// What comes over a network, and the names of places on one.
#include <sys/socket.h>

#include <algorithm>

#include "components/btl/tcp/addresses.hpp"
#include "components/btl/tcp/stream.hpp"
#include "engine/dynamic/port_name.hpp"
#include "fuzz.hpp"
#include "tools/mpiexec/tree/wire.hpp"

namespace tessera::fuzz {
namespace {

void check_port_name(std::string_view input) {
  if (const std::optional<PortName> name = PortName::parse(input)) {
    require(name->text().size() <= PortName::longest, "a port's name fits a program's buffer");
    require(PortName::parse(name->text()) == name, "a port's name survives being written");
  }
}

void check_subnet(std::string_view input) {
  const std::optional<tcp::Address> subnet = tcp::Address::parse(take_until(input, '\0'));
  if (!subnet) return;
  require(subnet->prefix_bits <= 128 && subnet->contains(*subnet), "a subnet holds its own address");
  sockaddr_storage storage;
  subnet->to(storage);
  require(tcp::Address::from(reinterpret_cast<sockaddr&>(storage))->bytes == subnet->bytes,
          "an address survives the kernel's form");
}

// The frames of the messages that were read, and then a mark if the rest was garbled.
std::vector<std::string> read_messages(std::string_view bytes, std::size_t piece,
                                       bool expects_greeting = false) {
  std::vector<std::string> frames;
  launcher::FrameReader reader(expects_greeting);
  try {
    for (std::size_t at = 0; at < bytes.size(); at += piece) {
      reader.add(bytes.substr(at, piece));
      while (const std::optional<launcher::RoutedMessage> routed = reader.next())
        frames.push_back(to_frame(*routed));
    }
  } catch (const launcher::ProtocolError&) {
    frames.emplace_back();
  }
  return frames;
}

// A fuzzer would seldom keep a frame's length right by itself.
std::string framed(std::string_view body) {
  const std::string model = launcher::to_frame({});
  const auto length = static_cast<std::uint32_t>(body.size());
  constexpr std::size_t mark_bytes = 4;
  return model.substr(0, mark_bytes)
      .append(reinterpret_cast<const char*>(&length), sizeof length)
      .append(body)
      .append(model.substr(model.size() - mark_bytes));
}

void check_daemon_frames(std::string_view input) {
  const std::size_t piece = take_byte(input) + 1;
  const std::string frame = framed(input);
  const std::vector<std::string> frames = read_messages(frame, piece);
  require(frames.size() == 1 && (frames[0].empty() || frames[0] == frame), "a message has one encoding");

  const std::vector<std::string> whole = read_messages(input, input.size());
  require(read_messages(input, piece) == whole, "it does not matter how a stream is cut");
  require(read_messages("motd\n" + launcher::greeting() + std::string(input), piece, true) == whole,
          "what comes before the greeting is skipped");
  require(read_messages(input, piece, true).size() <= whole.size() + 1, "a greeting is no message");
}

// Reads TCP's frames in the plainest way, and compares what a Stream makes of them.
class TcpReceiver {
 public:
  struct Prefix {
    std::uint32_t bytes;
    std::uint32_t kind;
    tessera_frame_header header;
  };

  struct TooLong {};

  static void expect(std::string_view wire) {
    rest_ = wire;
    is_lost_ = false;
  }

  static bool is_lost() { return is_lost_; }
  static bool next_is_too_long() { return !skip_to_frame() && next_.bytes > tcp::largest_payload; }

  static int deliver(const tessera_btl_host*, tessera_process, std::uint32_t kind,
                     tessera_frame_header header, const void* payload, std::size_t bytes) {
    require(skip_to_frame() && kind == next_.kind &&
                std::memcmp(&header, &next_.header, sizeof header) == 0 &&
                std::string_view(static_cast<const char*>(payload), bytes) ==
                    rest_.substr(sizeof next_, next_.bytes),
            "frames arrive as they were sent");
    rest_.remove_prefix(sizeof next_ + bytes);
    return 1;
  }

  // Of the exact size, so that a sanitizer sees a write beyond it.
  static void* place(const tessera_btl_host*, tessera_process, std::uint32_t kind, tessera_frame_header,
                     std::size_t bytes) {
    place_ = std::vector<char>(bytes);
    return kind % 2 == 0 ? place_.data() : nullptr;
  }

  static void lost(const tessera_btl_host*, tessera_process, const char*) {
    require(!skip_to_frame(), "every whole frame is delivered before the end");
    is_lost_ = true;
  }

 private:
  // Passes over close frames, and returns whether a whole frame is next.
  static bool skip_to_frame() {
    for (next_ = {}; rest_.size() >= sizeof next_; rest_.remove_prefix(sizeof next_ + next_.bytes)) {
      std::memcpy(&next_, rest_.data(), sizeof next_);
      if (next_.bytes > std::min(tcp::largest_payload, rest_.size() - sizeof next_)) return false;
      if (next_.kind != TESSERA_BTL_FIRST_OWN_KIND) return true;
    }
    return false;
  }

  static inline std::string_view rest_;
  static inline Prefix next_;
  static inline std::vector<char> place_;
  static inline bool is_lost_;
};

std::size_t take_size(std::string_view& input) {
  const std::size_t units = take_byte(input);
  return units << take_byte(input) % 11;
}

// Three bytes describe each of a few frames, since long ones would not fit an input. The rest is sent as it
// is.
std::string wire_from(std::string_view input) {
  static const std::string noise = [] {
    std::string bytes(std::size_t{300} * 1024, '\0');
    for (std::size_t at = 0; at < bytes.size(); ++at) bytes[at] = static_cast<char>(at % 251 + at / 251);
    return bytes;
  }();
  std::string wire;
  for (std::uint64_t frames = take_byte(input) % 8; frames > 0; --frames) {
    const TcpReceiver::Prefix prefix{
        static_cast<std::uint32_t>(take_size(input)), take_byte(input), {frames, ~frames}};
    wire.append(reinterpret_cast<const char*>(&prefix), sizeof prefix).append(noise, frames, prefix.bytes);
  }
  return wire.append(input);
}

void throw_when_fatal() {
  static tessera_host_services host{};
  static tessera_services services{};
  host.fatal = [](const tessera_component*, const char*) { throw TcpReceiver::TooLong{}; };
  services.host = &host;
  plugin::detail::host_table = &services;
}

void check_tcp_frames(std::string_view input) {
  const std::size_t pieces[] = {take_size(input) + 1, take_size(input) + 1};
  const std::string wire = wire_from(input);
  int ends[2];
  require(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0, "a socket pair can be made");
  const tcp::Descriptor sender{ends[0]};
  static tcp::EventLoop loop;
  const tessera_btl_host host{sizeof host,      0, nullptr, TcpReceiver::deliver, TcpReceiver::place,
                              TcpReceiver::lost};
  tcp::Traffic traffic;
  tcp::Stream stream(loop, host, traffic, 1, tcp::Descriptor{ends[1]});
  TcpReceiver::expect(wire);
  throw_when_fatal();

  constexpr std::size_t most_small_pieces = 64;
  try {
    for (std::size_t sent = 0, turn = 0; sent < wire.size(); ++turn) {
      const std::size_t piece = turn < most_small_pieces ? pieces[turn % 2] : wire.size();
      sent += std::max<ssize_t>(::send(sender.get(), &wire[sent], std::min(piece, wire.size() - sent), 0), 0);
      stream.receive();
    }
    ::shutdown(sender.get(), SHUT_WR);
    while (stream.is_open()) stream.receive();
    require(TcpReceiver::is_lost() && traffic.received == wire.size(),
            "the end is reported after the last byte");
    require(!TcpReceiver::next_is_too_long(), "a frame that is too long is refused");
  } catch (const TcpReceiver::TooLong&) {
    require(TcpReceiver::next_is_too_long(), "only a frame that is too long is refused");
  }
}

const Target all[] = {{"port_name", check_port_name},
                      {"subnet", check_subnet},
                      {"daemon_frames", check_daemon_frames},
                      {"tcp_frames", check_tcp_frames}};

}  // namespace
}  // namespace tessera::fuzz
