#include "engine/topology/dimensions.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "core/base/error.hpp"

namespace tessera {
namespace {

std::vector<int> ascending_divisors(int number) {
  std::vector<int> divisors;
  for (int divisor = 1; divisor <= number / divisor; ++divisor) {
    if (number % divisor != 0) continue;
    divisors.push_back(divisor);
    if (divisor != number / divisor) divisors.push_back(number / divisor);
  }
  std::sort(divisors.begin(), divisors.end());
  return divisors;
}

// Rounded down. The margin absorbs pow's error, and is too small to round any inexact root of an int up.
int root(int number, int degree) { return static_cast<int>(std::pow(number, 1.0 / degree) + 1e-9); }

// Branch and bound over the falling sequences of factors. The best has the least spread from first to last,
// and among those the longest short sides.
class FactorSearch {
 public:
  FactorSearch(int product, int count) : divisors_{ascending_divisors(product)}, count_{count} {
    extend(product);
  }

  // Without trailing factors of 1.
  const std::vector<int>& best() const { return best_; }

 private:
  void extend(int rest) {
    const int missing = count_ - static_cast<int>(chosen_.size());
    if (rest == 1) return consider(missing > 0 ? 1 : chosen_.back());
    if (missing == 0) return;
    const int largest = chosen_.empty() ? rest : std::min(rest, chosen_.back());
    const int smallest = std::max(2, root(rest, missing));
    for (auto factor = std::lower_bound(divisors_.begin(), divisors_.end(), smallest);
         factor != divisors_.end() && *factor <= largest; ++factor) {
      if (rest % *factor != 0) continue;
      const int first = chosen_.empty() ? *factor : chosen_.front();
      const int last_at_most = missing == 1 ? *factor : root(rest / *factor, missing - 1);
      if (first - last_at_most > best_spread_) return;  // Larger factors only widen the gap.
      chosen_.push_back(*factor);
      extend(rest / *factor);
      chosen_.pop_back();
    }
  }

  // Compares from the small end, where a sequence with fewer factors has more ones.
  bool has_longer_short_sides() const {
    if (chosen_.size() != best_.size()) return chosen_.size() > best_.size();
    return std::lexicographical_compare(best_.rbegin(), best_.rend(), chosen_.rbegin(), chosen_.rend());
  }

  void consider(int last) {
    const int spread = chosen_.empty() ? 0 : chosen_.front() - last;
    if (spread > best_spread_ || (spread == best_spread_ && !has_longer_short_sides())) return;
    best_spread_ = spread;
    best_ = chosen_;
  }

  std::vector<int> divisors_;
  int count_;
  std::vector<int> chosen_;
  std::vector<int> best_;
  int best_spread_ = std::numeric_limits<int>::max();
};

}  // namespace

void choose_dimensions(int nodes, std::span<int> lengths) {
  if (nodes <= 0) fail(MPI_ERR_ARG, "nnodes is {}, but must be positive", nodes);
  int rest = nodes;
  for (std::size_t index = 0; index < lengths.size(); ++index) {
    const int length = lengths[index];
    if (length < 0) fail(MPI_ERR_DIMS, "dims[{}] is {}, but must not be negative", index, length);
    if (length == 0) continue;
    if (rest % length != 0) {
      fail(MPI_ERR_DIMS, "nnodes is {}, which is no multiple of the lengths given in dims ({})", nodes,
           fmt::join(lengths, ", "));
    }
    rest /= length;
  }
  const int open = static_cast<int>(std::count(lengths.begin(), lengths.end(), 0));
  if (open == 0) {
    if (rest == 1) return;
    fail(MPI_ERR_DIMS, "nnodes is {}, but dims ({}) makes a grid of {} and has no 0 to fill in", nodes,
         fmt::join(lengths, ", "), nodes / rest);
  }

  const FactorSearch search{rest, open};
  auto factor = search.best().begin();
  for (int& length : lengths)
    if (length == 0) length = factor != search.best().end() ? *factor++ : 1;
}

}  // namespace tessera
