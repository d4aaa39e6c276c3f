// Copies data into shared memory for another process to read.
//
// Between cores that share a cache, plain stores are fastest. Between sockets or chiplets, taking each line
// back from its last reader costs several times more than writing past the caches to memory. The machine's
// topology cannot tell which case applies: ranks may be unbound, and a virtual machine's CPUs move. So now
// and then a copy begins with a timed sample of each way, and the faster way is kept.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <tessera/shm/cache_lines.hpp>

namespace tessera::plugin {

class AdaptiveCopy {
 public:
  // A release store may publish the data afterwards, as after any copy.
  void copy(std::byte* to, const std::byte* from, std::size_t bytes) {
    const bool has_choice = can_bypass_caches && bytes > most_claimed_bytes;
    const std::size_t done = has_choice && --until_trial_ == 0 ? hold_trial(to, from, bytes) : 0;
    if (has_choice && votes_ > 0) {
      copy_past_caches(to + done, from + done, bytes - done);
    } else {
      std::memcpy(to + done, from + done, bytes - done);
    }
  }

 private:
  static constexpr int firmest = 3;  // The most votes, so that one interrupted trial changes nothing.
  static constexpr int copies_between_trials = 64;
  static constexpr int copies_between_trials_in_doubt = 4;

  static std::chrono::steady_clock::time_point when_stores_are_done() {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    return std::chrono::steady_clock::now();
  }

  // Returns how many bytes the trial has copied: few, since one of the ways may be ten times slower.
  [[gnu::noinline]] std::size_t hold_trial(std::byte* to, const std::byte* from, std::size_t bytes) {
    constexpr std::size_t longest_sample = 4096;
    const std::size_t sample = std::min(bytes / 2 / cache_line * cache_line, longest_sample);
    const auto start = when_stores_are_done();
    std::memcpy(to, from, sample);
    const auto middle = when_stores_are_done();
    copy_past_caches(to + sample, from + sample, sample);
    const auto end = when_stores_are_done();
    // Bypassing must win clearly, since it also sends the reader to memory.
    const bool bypassing_won = 2 * (middle - start) > 3 * (end - middle);
    votes_ = std::clamp(votes_ + (bypassing_won ? 1 : -1), 1 - firmest, firmest);
    const bool is_firm = votes_ == firmest || votes_ == 1 - firmest;
    until_trial_ = is_firm ? copies_between_trials : copies_between_trials_in_doubt;
    return 2 * sample;
  }

  int until_trial_ = copies_between_trials_in_doubt;
  int votes_ = 0;
};

}  // namespace tessera::plugin
