// Combining partial results in a known order.
//
// "Tree order" is that of coll/basic, which defines coll_reproducible: neighbours, then neighbouring pairs,
// and so on, as in ((0 1) (2 3)) ((4 5) 6). "Rank order" is any bracketing of the ranks' inputs from first to
// last, which is all that a non-commutative operator needs.
#pragma once

#include <cstdlib>
#include <tessera/coll/team.hpp>

namespace tessera::plugin {

using Operator = const tessera_operator*;

// The lower rank's operand goes on the left, so both ends of an exchange get the same bits.
inline void combine_with_peer(const Team& team, Operator op, const Buffer& own, const Buffer& theirs,
                              Rank peer, const Buffer& result) {
  if (result.count == 0) return;
  if (team.rank() < peer) {
    combine(op, own, theirs, result);
  } else {
    combine(op, theirs, own, result);
  }
}

// Room for several operands of one shape. One longer Scratch would not do: where a type's items interleave,
// more of them than the user gave may overlap.
class Operands {
 public:
  Operands(const Buffer& like, Rank how_many)
      : like_{like},
        reach_{std::max<Count>(like.count - 1, 0) * like.type->extent},
        hole_{aligned(std::max<Count>(like.type->extent - like.type->true_extent, 0))},
        stride_{aligned(like.type->true_extent + std::abs(reach_)) + hole_},
        memory_{hole_ + stride_ * how_many + alignment} {}

  Buffer operator[](Rank index) const {
    const Count lowest = like_.type->true_lower_bound + std::min<Count>(reach_, 0);
    const Count skew = lowest & (alignment - 1);  // The items keep the alignment that the user's have.
    return {memory_.items(hole_ + index * stride_ + skew - lowest, 0).base, like_.count, like_.type};
  }

  // Combines the first `how_many` in tree order, and overwrites them. `own`, which is only read, stands in
  // for the one at `own_index`. `result` may be `own`.
  void combine_all(Operator op, Rank how_many, Rank own_index, Buffer own, const Buffer& result) const {
    if (how_many == 1) return copy(own, result);
    for (Rank distance = 1; distance < how_many; distance *= 2) {
      for (Rank left = 0; left + distance < how_many; left += 2 * distance) {
        const Rank right = left + distance;
        const Buffer sum = 2 * distance >= how_many ? result : (*this)[left];
        combine(op, left == own_index ? own : (*this)[left], right == own_index ? own : (*this)[right], sum);
        if (left == own_index) own = sum;
      }
    }
  }

 private:
  static constexpr Count alignment = alignof(std::max_align_t);
  static Count aligned(Count bytes) { return (bytes + alignment - 1) / alignment * alignment; }

  Buffer like_;
  Count reach_;  // From the first item to the last.
  Count hole_;   // A user's operator may assign whole structures, and so write before and after the data.
  Count stride_;
  Scratch memory_;
};

// Ranks give a reduction equal counts, so they can cut it between items.
inline Count items_per_segment(const Buffer& buffer, Count segment_bytes) {
  return std::max<Count>(segment_bytes / std::max<Count>(buffer.type->size, 1), 1);
}

}  // namespace tessera::plugin
