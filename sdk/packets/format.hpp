// A packet is a Label and then frames, each a Prefix and its payload.
#pragma once

#include <tessera/btl.h>

#include <cstring>
#include <optional>
#include <tessera/packets/fabric.hpp>

namespace tessera::plugin::packets {

struct Label {
  static constexpr std::uint32_t greeting = UINT32_MAX;
  // Near the end, so that every job, and every test, takes the count across its wrap.
  static constexpr std::uint32_t first_sequence = UINT32_MAX - 15;

  std::uint64_t ticket;    // Computed from the job's secret, to prove the sender. Differs by direction.
  std::uint32_t sequence;  // Counts the packets after the greeting.
  std::uint32_t slot;      // The receiver's number for the sender; or `greeting`, and a Greeting follows.
};

struct Greeting {
  std::uint64_t sender;  // The sender's process name.
  std::uint64_t slot;    // The sender's number for the receiver.
};

struct Prefix {
  std::uint32_t bytes;
  std::uint16_t kind;
  std::uint16_t travels_apart;  // The payload follows as a tagged message, and the packet ends here.
  tessera_frame_header header;
};

// Added to the kind of a frame whose sender will not wait for it to arrive.
inline constexpr std::uint16_t dispensable = 0x100;

// The kinds of frame that closing.hpp explains.
enum class CloseFrame : std::uint8_t { close = TESSERA_BTL_FIRST_OWN_KIND, receipt, release };

inline constexpr std::size_t largest_direct = std::size_t{4} << 20;

inline std::uint64_t tag_of(const Label& label) { return label.ticket ^ label.sequence; }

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
