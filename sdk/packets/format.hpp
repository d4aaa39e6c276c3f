// A packet is a Label and then frames. A frame is a Prefix, those words of its header that the Prefix names,
// and its payload. A word that is left out is the same as in the frame before.
//
// So a message of 8 bytes with the envelope of the last one takes 24 bytes, and shares one cache line, or one
// work request of a card, with the library's own header.
#pragma once

#include <tessera/btl.h>

#include <cstring>
#include <optional>
#include <tessera/packets/fabric.hpp>

namespace tessera::plugin::packets {

// Both fields count from numbers that only the job can know, and so prove the sender.
struct [[gnu::packed]] Label {
  static constexpr std::uint32_t greeting = UINT32_MAX;

  std::uint64_t sequence;  // Counts the packets after the greeting, from the ticket of their direction.
  std::uint32_t slot;      // The receiver's number for the sender; or `greeting`, and a Greeting follows.
};

struct Greeting {
  std::uint64_t sender;  // The sender's process name.
  std::uint64_t slot;    // The sender's number for the receiver.
};

struct Prefix {
  std::uint32_t bytes : 21;
  std::uint32_t kind : 8;
  std::uint32_t is_dispensable : 1;  // Its sender will not wait for it to arrive.
  std::uint32_t has_first_word : 1;
  std::uint32_t has_second_word : 1;
};

inline constexpr std::size_t longest_frame_head = sizeof(Prefix) + sizeof(tessera_frame_header);

// The kinds of frame that closing.hpp explains.
enum class CloseFrame : std::uint8_t { close = TESSERA_BTL_FIRST_OWN_KIND, receipt, release };

// Takes a T off the front, if there is one.
template <class T>
std::optional<T> take(Data& data) {
  if (data.size() < sizeof(T)) return std::nullopt;
  T value;
  std::memcpy(&value, data.data(), sizeof value);
  data = data.subspan(sizeof value);
  return value;
}

}  // namespace tessera::plugin::packets
