// The kernels for reals of 16 bits, against a table of every number that the format has.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <vector>

#include "engine/objects/op/kernel.hpp"

namespace tessera {
namespace {

using enum Operation;
using Numbers = std::vector<std::uint16_t>;

class Format {
 public:
  Format(Representation tested, int fraction_bits) : representation{tested} {
    const int bias = (1 << (14 - fraction_bits)) - 1;
    for (int bits = 0; bits <= (2 * bias + 1) << fraction_bits; ++bits) {
      const int exponent = bits >> fraction_bits;
      const int digits = bits - (std::max(exponent - 1, 0) << fraction_bits);
      magnitudes_.push_back(std::ldexp(digits, std::max(exponent, 1) - bias - fraction_bits));
    }
  }

  std::uint16_t infinity() const { return magnitudes_.size() - 1; }
  bool is_nan(std::uint16_t bits) const { return (bits & 0x7fff) > infinity(); }

  double value_of(std::uint16_t bits) const {
    if (is_nan(bits)) return NAN;
    const double magnitude = (bits & 0x7fff) == infinity() ? INFINITY : magnitudes_[bits & 0x7fff];
    return bits >= 0x8000 ? -magnitude : magnitude;
  }

  std::uint16_t nearest_to(double value) const {
    if (std::isnan(value)) return 0x7fff;
    const double magnitude = std::min(std::abs(value), magnitudes_.back());
    auto place = std::ranges::lower_bound(magnitudes_, magnitude) - magnitudes_.begin();
    if (place > 0) {
      const double middle = (magnitudes_[place - 1] + magnitudes_[place]) / 2;
      if (magnitude < middle || (magnitude == middle && place % 2 == 1)) --place;
    }
    return place | (std::signbit(value) ? 0x8000 : 0);
  }

  std::uint16_t combine(Operation operation, std::uint16_t left, std::uint16_t right) const {
    const double first = value_of(left);
    const double second = value_of(right);
    if (operation == minimum) return second < first ? right : left;
    if (operation == maximum) return first < second ? right : left;
    return nearest_to(operation == sum ? first + second : first * second);
  }

  Representation representation;

 private:
  std::vector<double> magnitudes_;  // By their bits. The last stands for infinity, as the next power of two.
};

const Format formats[] = {{Representation::real16, 10}, {Representation::bfloat16, 7}};

std::byte* bytes_of(Numbers& numbers) { return reinterpret_cast<std::byte*>(numbers.data()); }

void expect_nearest(const Format& format, Operation operation, Numbers left, Numbers right) {
  Numbers expected(left.size());
  for (std::size_t index = 0; index < left.size(); ++index)
    expected[index] = format.combine(operation, left[index], right[index]);
  for (int set = 0; set <= static_cast<int>(best_instruction_set()); ++set) {
    Numbers actual(left.size());
    find_kernel(operation, format.representation, static_cast<InstructionSet>(set))(
        bytes_of(left), bytes_of(right), bytes_of(actual), std::ssize(left));
    const auto same = [&](std::uint16_t one, std::uint16_t other) {
      return one == other || (format.is_nan(one) && format.is_nan(other));
    };
    const std::size_t wrong = std::ranges::mismatch(actual, expected, same).in1 - actual.begin();
    ASSERT_EQ(wrong, actual.size()) << "operation " << static_cast<int>(operation) << ", set " << set << ": "
                                    << left[wrong] << " and " << right[wrong] << " give " << actual[wrong];
  }
}

TEST(ShortReals, EveryNumberCombinesToTheNearestOrElseTheEvenOne) {
  std::mt19937 random{1};
  for (const Format& format : formats) {
    const int infinity = format.infinity();
    Numbers left, right;
    for (int bits = 0; bits <= 0xffff; ++bits) {
      const int any = static_cast<int>(random() & 0xffff);
      for (const int other : {0x8000, 1, infinity - 1, infinity, infinity + 1, int{format.nearest_to(0.5)},
                              bits ^ 0x8000, bits ^ (any & 0x8fff), any}) {
        left.push_back(bits);
        right.push_back(other);
      }
    }
    for (const Operation operation : {sum, product, minimum, maximum})
      expect_nearest(format, operation, left, right);
  }
}

TEST(ShortReals, AnyCountAtAnOddAddressChangesOnlyItsOwnElements) {
  for (const Format& format : formats) {
    for (int set = 0; set <= static_cast<int>(best_instruction_set()); ++set) {
      for (int count = 0; count < 70; ++count) {
        Numbers numbers, expected;
        for (int index = 0; index < 70; ++index) {
          numbers.push_back(format.nearest_to(index + 1));
          expected.push_back(format.nearest_to((index + 1) * (index < count ? 2 : 1)));
        }
        std::vector<std::byte> memory(1 + 2 * numbers.size());
        std::memcpy(&memory[1], numbers.data(), 2 * numbers.size());
        find_kernel(sum, format.representation, static_cast<InstructionSet>(set))(
            &memory[1], bytes_of(numbers), &memory[1], count);
        std::memcpy(numbers.data(), &memory[1], 2 * numbers.size());
        ASSERT_EQ(numbers, expected) << "set " << set << ", count " << count;
      }
    }
  }
}

TEST(ShortReals, ValuesOfPairsAreComparedAsNumbers) {
  for (const Format& format : formats) {
    Numbers pair{format.nearest_to(-3), format.nearest_to(-2)};
    EXPECT_TRUE(is_less(format.representation, bytes_of(pair), bytes_of(pair) + 2));
    EXPECT_FALSE(is_less(format.representation, bytes_of(pair) + 2, bytes_of(pair)));
  }
}

}  // namespace
}  // namespace tessera
