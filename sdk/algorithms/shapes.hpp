// The communication patterns that algorithms share.
#pragma once

#include <bit>
#include <tessera/coll/team.hpp>

namespace tessera::plugin {

inline bool is_power_of_two(Rank number) { return std::has_single_bit(static_cast<unsigned>(number)); }

// The radix that makes a k-nomial tree a single level.
inline Rank flat_radix(const Team& team) {
  return static_cast<Rank>(std::bit_ceil(static_cast<unsigned>(std::max(team.size(), 2))));
}

// A k-nomial tree whose subtrees are runs of consecutive ranks, whichever the root. At each level `radix`
// aligned groups of `width` ranks merge. A group's head is the root if that is in it, or else its first rank.
// So blocks need no rotating, and operands stay in rank order.
class KnomialTree {
 public:
  // The radix is a power of two.
  KnomialTree(const Team& team, Rank root, Rank radix)
      : rank_{team.rank()}, size_{team.size()}, root_{root}, radix_{radix} {
    while (span_ < size_ && head(span_ * radix_) == rank_) span_ *= radix_;
  }

  Rank parent() const { return rank_ == root_ ? MPI_PROC_NULL : head(span_ * radix_); }

  // The width of the largest group that this rank heads. It has children at each smaller width.
  Count span() const { return span_; }

  // The groups of that width that merge with this rank's begin at first(), first() + width... up to end().
  Rank first(Count width) const { return start(width * radix_); }
  Rank end(Count width) const {
    return static_cast<Rank>(std::min<Count>(first(width) + width * radix_, size_));
  }
  Rank start(Count width) const { return static_cast<Rank>(rank_ & ~(width - 1)); }  // Of its own group.
  Rank size_of_group(Rank from, Count width) const {
    return static_cast<Rank>(std::min<Count>(width, size_ - from));
  }

  // Calls visit(child, ranks in its subtree), the widest first.
  template <class Visit>
  void for_each_child(Visit visit) const {
    for (Count width = span_; width > 1;) {
      width >>= std::countr_zero(static_cast<unsigned>(radix_));
      for (Count child = first(width); child < end(width); child += width)
        if (child != start(width))
          visit(static_cast<Rank>(child), size_of_group(static_cast<Rank>(child), width));
    }
  }

 private:
  Rank head(Count width) const { return (root_ ^ rank_) < width ? root_ : start(width); }

  Rank rank_;
  Rank size_;
  Rank root_;
  Rank radix_;
  Count span_ = 1;
};

// Fits any team to an algorithm for a power of two. The first ranks pair up with a neighbour, their mate, and
// one of each pair sits out. The others have places, in rank order.
class Fold {
 public:
  // `keeper` does not sit out.
  explicit Fold(const Team& team, Rank keeper = 0)
      : rank_{team.rank()},
        keeper_{keeper},
        places_{static_cast<Rank>(std::bit_floor(static_cast<unsigned>(team.size())))},
        pairs_{team.size() - places_} {}

  Rank places() const { return places_; }
  Rank place() const { return place_of(rank_); }
  Rank place_of(Rank rank) const { return rank < 2 * pairs_ ? rank / 2 : rank - pairs_; }
  Rank first_rank_at(Rank place) const { return place + std::min(place, pairs_); }
  Rank rank_at(Rank place) const { return place == place_of(keeper_) ? keeper_ : first_rank_at(place); }
  Rank partner(Rank distance) const { return rank_at(place() ^ distance); }

  bool has_mate() const { return rank_ < 2 * pairs_; }
  Rank mate() const { return rank_ ^ 1; }
  bool sits_out() const { return rank_at(place()) != rank_; }

 private:
  Rank rank_;
  Rank keeper_;
  Rank places_;
  Rank pairs_;
};

}  // namespace tessera::plugin
