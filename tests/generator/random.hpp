#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <numeric>
#include <utility>
#include <vector>

namespace generator {

// One number that depends on both, by the finaliser of SplitMix64.
constexpr std::uint64_t mix(std::uint64_t first, std::uint64_t second) {
  std::uint64_t bits = first * 0xd1342543de82ef95 + (second + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

// Not <random>, whose distributions differ between standard libraries: a seed must mean the same anywhere.
class Random {
 public:
  explicit Random(std::uint64_t seed) : seed_{seed} {}

  std::uint64_t next() { return mix(seed_, drawn_++); }
  int below(std::size_t bound) { return static_cast<int>(next() % bound); }
  int between(int least, int most) { return least + below(most - least + 1); }
  bool one_in(int times) { return below(times) == 0; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  // A divisor of `number`, which is positive: mostly a small one, sometimes itself.
  int divisor_of(int number) { return one_in(6) ? number : std::gcd(number, between(1, 120)); }

  std::vector<int> permutation(std::size_t size) {
    std::vector<int> order(size);
    std::iota(order.begin(), order.end(), 0);
    for (; size > 1; --size) std::swap(order[size - 1], order[below(size)]);
    return order;
  }

 private:
  std::uint64_t seed_;
  std::uint64_t drawn_ = 0;
};

// The choices of one step.
struct Dice {
  Random shared;  // Gives the same on all ranks of the communicator, so all must draw from it alike.
  Random own;     // For what a rank may decide alone.
};

}  // namespace generator
