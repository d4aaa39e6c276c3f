// Puts one peer's packets back in order, and takes the frames out of them.
#pragma once

#include <tessera/packets/format.hpp>
#include <unordered_map>
#include <vector>

namespace tessera::plugin::packets {

class Inbox {
 public:
  explicit Inbox(std::uint64_t ticket) : expected_{ticket} {}

  const char* error() const { return error_; }

  // No network lets a packet overtake this many others.
  bool expects(std::uint64_t sequence) const { return sequence - expected_ < std::uint64_t{1} << 24; }

  // Calls `on_frame(prefix, header, payload)` for each frame that is next in order.
  template <class OnFrame>
  void accept(std::uint64_t sequence, Data frames, OnFrame on_frame) {
    if (sequence != expected_ || !early_.empty()) [[unlikely]]
      return accept_out_of_order(sequence, frames, on_frame);
    read(frames, on_frame);
  }

  void discard() { early_.clear(); }

 private:
  template <class OnFrame>
  [[gnu::noinline]] void accept_out_of_order(std::uint64_t sequence, Data frames, OnFrame on_frame) {
    early_.try_emplace(sequence, frames.begin(), frames.end());
    while (const auto next = early_.extract(expected_)) read(next.mapped(), on_frame);
  }

  template <class OnFrame>
  void read(Data frames, OnFrame on_frame) {
    ++expected_;
    while (const std::optional<Prefix> prefix = take<Prefix>(frames)) {
      const std::size_t words = prefix->has_first_word + prefix->has_second_word;
      if (words * sizeof(std::uint64_t) + prefix->bytes > frames.size()) {
        error_ = "it sent a frame that is too long";
        return;
      }
      if (prefix->has_first_word) header_.words[0] = take<std::uint64_t>(frames).value_or(0);
      if (prefix->has_second_word) header_.words[1] = take<std::uint64_t>(frames).value_or(0);
      on_frame(*prefix, header_, frames.data());
      frames = frames.subspan(prefix->bytes);
    }
  }

  std::uint64_t expected_;
  tessera_frame_header header_{};  // Of the last frame.
  std::unordered_map<std::uint64_t, std::vector<std::byte>> early_;
  const char* error_ = nullptr;
};

}  // namespace tessera::plugin::packets
