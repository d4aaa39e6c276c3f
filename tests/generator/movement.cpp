// The collectives that only move data. The model of each is which process sends a block to which.
#include <algorithm>
#include <functional>
#include <optional>

#include "buffer.hpp"
#include "collective.hpp"

namespace generator {
namespace {

constexpr int most_bytes = 1 << 20;

enum class Kind { barrier, bcast, gather, scatter, allgather, alltoall };
constexpr const char* names[] = {"barrier", "bcast", "gather", "scatter", "allgather", "alltoall"};

// The send or the receive buffer of a collective.
struct Side {
  struct Block {
    int from;
    int to;
    int length;
    int start = 0;
  };

  std::vector<Block> blocks;
  int length = 0;
  std::optional<Buffer> buffer;

  // As the calls take them.
  int count = 0;
  std::vector<int> counts;
  std::vector<int> displacements;
  std::vector<int> byte_displacements;
  std::vector<MPI_Datatype> types;
};

class Movement : public Collective {
 public:
  Movement(const Communicator& communicator, const Dice& dice)
      : Collective{communicator, dice}, element_{random_element(dice_.shared)} {
    Random& shared = dice_.shared;
    kind_ = static_cast<Kind>(shared.below(std::size(names)));
    set_name(names[static_cast<int>(kind_)]);
    is_irregular_ = kind_ > Kind::bcast && shared.one_in(2);
    has_many_types_ = is_irregular_ && shared.one_in(2);
    is_in_place_ = kind_ > Kind::bcast && !communicator_.is_inter() && shared.one_in(3) &&
                   (kind_ >= Kind::allgather || is_root());
    length_ = kind_ == Kind::barrier ? 0 : random_length(shared, element_, most_bytes);
    granule_ = shared.divisor_of(std::max(1, length_));
    lengths_seed_ = shared.next();
    if (is_irregular_) name_ += kind_ == Kind::alltoall && has_many_types_ ? "w" : "v";

    list_blocks();
    lay_out(send_);
    lay_out(receive_);
  }

 private:
  void list_blocks() {
    const int me = communicator_.me;
    const auto add = [&](Side& side, int from, int to) {
      side.blocks.push_back({from, to, length_of(from, to)});
    };
    const bool to_all = kind_ == Kind::alltoall || (kind_ == Kind::scatter && is_root());
    const bool from_all = kind_ >= Kind::allgather || (kind_ == Kind::gather && is_root());
    for (const int peer : communicator_.peers()) {
      if (to_all) add(send_, me, peer);
      if (from_all) add(receive_, peer, me);
    }
    if (kind_ == Kind::allgather || (kind_ == Kind::bcast && is_root())) add(send_, me, me);
    if (kind_ == Kind::gather && faces_root()) add(send_, me, root_);
    if (kind_ == Kind::scatter && faces_root() && !is_in_place_) add(receive_, root_, me);
    if (kind_ == Kind::bcast && faces_root() && !is_root()) add(receive_, root_, me);
  }

  // Whether a process sends the same to all.
  bool shares_block() const { return kind_ == Kind::bcast || kind_ == Kind::allgather; }

  int length_of(int from, int to) const {
    if (!is_irregular_) return length_;
    if (shares_block()) to = from;
    // In place, a block takes the room of the one that goes the other way.
    if (is_in_place_ && kind_ == Kind::alltoall && from > to) std::swap(from, to);
    Random random{mix(mix(lengths_seed_, from), to)};
    return random.pick({0, granule_, length_, random.between(0, length_ / granule_) * granule_});
  }

  void lay_out(Side& side) {
    const bool is_scattered = is_irregular_ && side.blocks.size() > 1;
    std::vector<int> order = dice_.own.permutation(side.blocks.size());
    if (!is_scattered) std::ranges::sort(order);
    for (const int index : order) {
      side.blocks[index].start = side.length + (is_scattered && dice_.own.one_in(3) ? granule_ : 0);
      side.length = side.blocks[index].start + side.blocks[index].length;
    }

    Buffer& buffer = side.buffer.emplace(Buffer::random(dice_.own, element_, side.length, granule_));
    for (const Side::Block& block : side.blocks) {
      side.count = buffer.count_of(block.length);
      side.counts.push_back(side.count);
      side.displacements.push_back(buffer.count_of(block.start));
      side.byte_displacements.push_back(side.displacements.back() * buffer.datatype().extent *
                                        element_.bytes);
      side.types.push_back(buffer.type());
    }
  }

  // The values of a buffer in which each block is what `choose` makes of it.
  Values contents(const Side& side, auto choose) const {
    Values values(side.length, blank);
    for (const Side::Block& place : side.blocks) {
      const Side::Block block = choose(place);
      std::ranges::copy(pattern(key(block.from, shares_block() ? 0 : block.to), element_, block.length),
                        values.begin() + place.start);
    }
    return values;
  }

  Values contents(const Side& side) const { return contents(side, std::identity{}); }

  bool sends_in_place() const { return is_in_place_ && kind_ != Kind::scatter; }

  void fill_buffers() override {
    send_.buffer->fill(contents(send_));
    receive_.buffer->fill(contents(receive_, [&](Side::Block block) {
      if (sends_in_place() && kind_ == Kind::alltoall) std::swap(block.from, block.to);
      if (!sends_in_place() || block.from != communicator_.me) block.length = 0;
      return block;
    }));
  }

  void make_call() override {
    void* from = sends_in_place() ? MPI_IN_PLACE : send_.buffer->address();
    void* to = is_in_place_ && !sends_in_place() ? MPI_IN_PLACE : receive_.buffer->address();
    if (kind_ == Kind::barrier) {
      call(MPI_Barrier, MPI_Ibarrier, MPI_Barrier_init);
    } else if (kind_ == Kind::bcast) {
      Buffer& buffer = is_root() ? *send_.buffer : *receive_.buffer;
      call(MPI_Bcast, MPI_Ibcast, MPI_Bcast_init, buffer.address(), buffer.count(), buffer.type(),
           root_argument());
    } else if (is_irregular_) {
      call_irregular(from, send_.buffer->type(), to, receive_.buffer->type());
    } else {
      call_regular(from, send_.buffer->type(), to, receive_.buffer->type());
    }
    if (dice_.own.one_in(2)) send_.buffer->datatype().release();
    if (dice_.own.one_in(2)) receive_.buffer->datatype().release();
  }

  void call_regular(void* from, MPI_Datatype from_type, void* to, MPI_Datatype to_type) {
    const auto with = [&](auto blocking, auto nonblocking, auto persistent, auto... root) {
      call(blocking, nonblocking, persistent, from, send_.count, from_type, to, receive_.count, to_type,
           root...);
    };
    if (kind_ == Kind::gather) with(MPI_Gather, MPI_Igather, MPI_Gather_init, root_argument());
    if (kind_ == Kind::scatter) with(MPI_Scatter, MPI_Iscatter, MPI_Scatter_init, root_argument());
    if (kind_ == Kind::allgather) with(MPI_Allgather, MPI_Iallgather, MPI_Allgather_init);
    if (kind_ == Kind::alltoall) with(MPI_Alltoall, MPI_Ialltoall, MPI_Alltoall_init);
  }

  void call_irregular(void* from, MPI_Datatype from_type, void* to, MPI_Datatype to_type) {
    if (kind_ == Kind::gather) {
      call(MPI_Gatherv, MPI_Igatherv, MPI_Gatherv_init, from, send_.count, from_type, to,
           receive_.counts.data(), receive_.displacements.data(), to_type, root_argument());
    } else if (kind_ == Kind::scatter) {
      call(MPI_Scatterv, MPI_Iscatterv, MPI_Scatterv_init, from, send_.counts.data(),
           send_.displacements.data(), from_type, to, receive_.count, to_type, root_argument());
    } else if (kind_ == Kind::allgather) {
      call(MPI_Allgatherv, MPI_Iallgatherv, MPI_Allgatherv_init, from, send_.count, from_type, to,
           receive_.counts.data(), receive_.displacements.data(), to_type);
    } else if (has_many_types_) {
      call(MPI_Alltoallw, MPI_Ialltoallw, MPI_Alltoallw_init, from, send_.counts.data(),
           send_.byte_displacements.data(), send_.types.data(), to, receive_.counts.data(),
           receive_.byte_displacements.data(), receive_.types.data());
    } else {
      call(MPI_Alltoallv, MPI_Ialltoallv, MPI_Alltoallv_init, from, send_.counts.data(),
           send_.displacements.data(), from_type, to, receive_.counts.data(), receive_.displacements.data(),
           to_type);
    }
  }

  void check() override {
    receive_.buffer->expect("the receive buffer", contents(receive_));
    send_.buffer->expect("the send buffer", contents(send_));
  }

  Element element_;
  Kind kind_;
  bool is_irregular_;
  bool has_many_types_;
  bool is_in_place_;
  int length_;
  int granule_;  // Divides every block's length and start.
  std::uint64_t lengths_seed_;
  Side send_;
  Side receive_;
};

}  // namespace

std::unique_ptr<Activity> make_movement(const Communicator& communicator, const Dice& dice) {
  return std::make_unique<Movement>(communicator, dice);
}

}  // namespace generator
