#include "tools/mpiexec/tree/wire.hpp"

#include <tessera/serialise.hpp>

#include "core/os/installation.hpp"

namespace tessera::launcher {
namespace {

constexpr std::string_view greeting_mark = "\x01tessera daemon ";
constexpr std::string_view opening_mark = "\x02\xf5[~";
constexpr std::string_view closing_mark = "~]\xf5\x03";

std::string own_release() { return fmt::format("{}, protocol {}", tessera_version(), protocol_version); }

}  // namespace

std::string greeting() { return fmt::format("{}{}\n", greeting_mark, own_release()); }

std::string to_frame(const RoutedMessage& routed) {
  const std::string body = plugin::serialise(routed);
  if (body.size() > longest_frame)
    refuse("the job's description is too long to send: {} bytes.", body.size());
  return std::string(opening_mark).append(plugin::serialise(body)).append(closing_mark);
}

void FrameReader::add(std::string_view bytes) {
  bytes_.erase(0, std::exchange(taken_, 0));
  bytes_ += bytes;
}

void FrameReader::seek_greeting() {
  constexpr std::size_t noise_to_keep = 1024;
  const std::size_t start = bytes_.find(greeting_mark);
  const std::size_t end = bytes_.find('\n', start);
  if (end == std::string::npos) {
    if (bytes_.size() > noise_to_keep) bytes_.erase(0, bytes_.size() - noise_to_keep);
    return;
  }
  const std::string release = bytes_.substr(start + greeting_mark.size(), end - start - greeting_mark.size());
  if (release != own_release())
    throw ProtocolError(
        fmt::format("it has Tessera {:.40}, but this is {}. Install the same release everywhere",
                    printable(release), own_release()));
  greeted_ = true;
  taken_ = end + 1;
}

std::optional<RoutedMessage> FrameReader::next() {
  if (!greeted_) seek_greeting();
  if (!greeted_) return std::nullopt;
  const std::size_t start = bytes_.find(opening_mark, taken_);
  if (start == std::string::npos) {
    if (bytes_.size() - taken_ > opening_mark.size()) taken_ = bytes_.size() - opening_mark.size();
    return std::nullopt;
  }
  taken_ = start;

  std::string_view rest = std::string_view(bytes_).substr(start + opening_mark.size());
  const auto length = plugin::deserialise_front<std::uint32_t>(rest);
  if (!length || (*length <= longest_frame && rest.size() < *length + closing_mark.size()))
    return std::nullopt;
  if (*length > longest_frame || !rest.substr(*length).starts_with(closing_mark))
    throw ProtocolError("something else writes to the daemon's standard output");

  std::optional<RoutedMessage> routed = plugin::deserialise<RoutedMessage>(rest.substr(0, *length));
  if (!routed) throw ProtocolError("a frame holds no valid message");
  taken_ += opening_mark.size() + sizeof *length + *length + closing_mark.size();
  return routed;
}

}  // namespace tessera::launcher
