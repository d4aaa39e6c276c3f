// Routed messages as bytes. These are pure functions, and are safe for any input.
//
// A daemon begins with a line of greeting. Then each frame is a mark, a length of four bytes, the serialised
// message, and another mark. Whatever else a login script or its children print is skipped, or noticed if it
// falls into a frame.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "tools/mpiexec/tree/protocol.hpp"

namespace tessera::launcher {

constexpr std::size_t longest_frame = std::size_t{64} << 20;  // Holds the map of the largest job.

struct ProtocolError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string greeting();
std::string to_frame(const RoutedMessage& routed);

class FrameReader {
 public:
  explicit FrameReader(bool expects_greeting) : greeted_(!expects_greeting) {}

  void add(std::string_view bytes);
  std::optional<RoutedMessage> next();  // Throws a ProtocolError.

  bool greeted() const { return greeted_; }
  // The end of what has come in place of a greeting.
  std::string_view noise() const { return greeted_ ? std::string_view() : bytes_; }

 private:
  void seek_greeting();

  std::string bytes_;
  std::size_t taken_ = 0;
  bool greeted_;
};

}  // namespace tessera::launcher
