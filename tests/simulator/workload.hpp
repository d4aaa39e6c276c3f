// One collective on all of a communicator's ranks: their calls, as the bindings make them, and their memory.
#pragma once

#include "engine/objects/op/operator.hpp"
#include "tests/simulator/job.hpp"

namespace tessera::simulator {

// A unit of data is two 32-bit words.
inline constexpr Count unit_bytes = 8;

// How a unit lies in memory.
enum class Shape {
  plain,        // Two items of a named type.
  displaced,    // One contiguous item, some way from its base.
  gapped,       // With a gap after each word.
  backwards,    // A negative extent.
  interleaved,  // All the first words, and then all the second.
};

enum class Arithmetic {
  integer_sum,
  float_sum,   // Its bits depend on the order. The shape must be plain.
  composition  // Of affine maps: a user's operator that does not commute. The shape must not be plain.
};

struct Case {
  tessera_coll_operation operation;
  Count units = 1;  // Of a block; where those differ, on average.
  int root = 0;     // An index into the views.
  bool in_place = false;
  Arithmetic arithmetic = Arithmetic::integer_sum;
  // A reduction's buffers all have this shape. Elsewhere, any but plain gives each buffer a random one.
  Shape shape = Shape::plain;
  std::uint64_t seed = 0;

  // The seed chooses the other fields, but never float_sum.
  static Case sampled(tessera_coll_operation operation, Count units, int ranks, std::uint64_t seed);

  bool is_reduction() const { return operation >= TESSERA_REDUCE; }
  std::string describe() const;
};

// All but the neighbourhood collectives.
std::vector<tessera_coll_operation> all_operations();
// The operation's name, as in the names of parameters.
std::string name_of(tessera_coll_operation operation);

// Seeded words, with room for some units of one shape.
class Region {
 public:
  Region(Shape shape, Count units, bool floats, std::uint64_t seed);

  tessera_buffer at(Count first_unit, Count units) const;
  const std::vector<std::uint32_t>& words() const { return words_; }

  // inout = in(inout), where a unit (a, b) is the map from x to a x + b.
  void compose(const void* in, void* inout, Count units) const;

 private:
  // In words.
  Count first_ = 0;
  Count second_ = 1;
  Count extent_ = 2;

  Count items_per_unit_ = 1;
  Ref<const Datatype> type_;
  std::vector<std::uint32_t> words_;
  std::uint32_t* base_;
};

class Workload {
 public:
  Workload(const Views& views, const Case& description);

  std::vector<tessera_coll_call*> calls();

  // Compares all words: results, inputs, and the gaps between them. Empty if there is no difference.
  std::string first_difference(const Workload& other) const;

 private:
  struct Member {
    const Communicator* communicator;
    tessera_coll_call call{};
    std::deque<Region> regions{};
    std::vector<tessera_buffer> send_blocks{};
    std::vector<tessera_buffer> receive_blocks{};
    Ref<Operator> user_operator{};
  };

  enum class Direction { send, receive };

  Region& add_region(Member& member, Count units) const;
  Count units_between(int from, int to) const;
  void add_blocks(Member& member, Direction direction) const;
  void prepare_movement(Member& member) const;
  void prepare_reduction(Member& member) const;

  Case case_;
  int root_;
  std::deque<Member> members_;
};

}  // namespace tessera::simulator
