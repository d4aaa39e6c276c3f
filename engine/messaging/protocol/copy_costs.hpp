// Whether one copy by smsc or two through the btl are faster. For smsc, pinning the pages costs anything from
// little to several times the copy itself, depending on the kernel, the hypervisor and the size of the pages.
// So now and then a message of each size is timed each way.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstdint>
#include <utility>

namespace tessera {

class CopyCosts {
 public:
  enum class Way { one_copy, two_copies };

  struct Choice {
    Way way;
    bool is_trial;  // The caller must then report how long its own copying took.
  };

  // The cost of two copies, as a multiple of the receiver's copy. On idle cores they overlap. Where ranks
  // share CPUs they also take turns, each time that the ring is full.
  enum class Cores { idle = 1, busy = 2, shared = 3 };

  Choice choose(std::int64_t bytes, Cores cores) {
    Size& size = size_of(bytes);
    const double two_copies = size.cost[1].best() * static_cast<int>(cores);
    const bool is_known = size.cost[1].best() < unknown;
    const Way better =
        is_known && size.cost[0].best() < clearly * two_copies ? Way::one_copy : Way::two_copies;
    if (size.until_trial-- > 0) return {better, false};
    // The first messages touch fresh pages, so the trials begin often, and become rare.
    const bool tries_one_copy = ++size.trials % 2 == 0;
    size.until_trial = 1 << std::min(size.trials, rarest_trials);
    return {tries_one_copy ? Way::one_copy : Way::two_copies, true};
  }

  // `copied` is the part of a message of `bytes` that was timed.
  void report(std::int64_t bytes, Way way, std::int64_t copied, std::chrono::nanoseconds time) {
    Cost& cost = size_of(bytes).cost[way == Way::one_copy ? 0 : 1];
    cost.previous =
        std::exchange(cost.latest, static_cast<double>(time.count()) / static_cast<double>(copied));
  }

 private:
  static constexpr double clearly = 0.8;
  static constexpr int rarest_trials = 9;
  static constexpr double unknown = 1e9;

  // Nanoseconds for each byte. Noise only slows a trial down, so the better of the last two counts.
  struct Cost {
    double best() const { return std::min(latest, previous); }

    double latest = unknown;
    double previous = unknown;
  };

  struct Size {
    Cost cost[2];
    int trials = 0;
    int until_trial = 2;
  };

  // Costs differ with the cache that a message fits in.
  Size& size_of(std::int64_t bytes) {
    const auto doublings = static_cast<std::size_t>(std::bit_width(static_cast<std::uint64_t>(bytes) >> 17));
    return sizes_[std::min(doublings, sizes_.size() - 1)];
  }

  std::array<Size, 10> sizes_;
};

}  // namespace tessera
