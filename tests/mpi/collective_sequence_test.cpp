// Long runs of different collectives, in which ranks get ahead of each other and shared memory is reused.
#include <algorithm>
#include <array>
#include <functional>
#include <random>

#include "support/support.hpp"

namespace {

// One call's data: each rank has a block for each rank.
struct Step {
  MPI_Comm comm;
  Ring ring;
  int number;
  int length;
  int root;

  Ints block(int from, int to) const { return pattern(length, number, from * ring.size + to); }

  template <class BlockOf>
  Ints joined(int count, BlockOf block_of) const {
    Ints all;
    for (int index = 0; index < count; ++index) std::ranges::copy(block_of(index), std::back_inserter(all));
    return all;
  }
  Ints sent_by(int from) const {
    return joined(ring.size, [&](int to) { return block(from, to); });
  }
  Ints sent_to(int to) const {
    return joined(ring.size, [&](int from) { return block(from, to); });
  }

  Ints combined(int ranks) const {
    Ints result(length);
    for (int rank = 0; rank < ranks; ++rank)
      std::ranges::transform(result, block(rank, 0), result.begin(), std::bit_xor{});
    return result;
  }
};

testing::AssertionResult broadcasts(const Step& step) {
  Ints data = step.ring.rank == step.root ? step.block(step.root, 0) : blank(step.length);
  MPI_Bcast(data.data(), step.length, MPI_INT, step.root, step.comm);
  return same(data, step.block(step.root, 0));
}

testing::AssertionResult scatters(const Step& step) {
  Ints data = blank(step.length);
  MPI_Scatter(step.sent_by(step.root).data(), step.length, MPI_INT, data.data(), step.length, MPI_INT,
              step.root, step.comm);
  return same(data, step.block(step.root, step.ring.rank));
}

testing::AssertionResult gathers(const Step& step) {
  Ints data = blank(step.length * step.ring.size);
  const Ints own = step.block(step.ring.rank, step.root);
  if (step.number % 2 == 0) {
    MPI_Gather(own.data(), step.length, MPI_INT, data.data(), step.length, MPI_INT, step.root, step.comm);
  } else {
    const Ints counts(step.ring.size, step.length);
    const Ints starts = step.joined(step.ring.size, [&](int rank) { return Ints{rank * step.length}; });
    MPI_Gatherv(own.data(), step.length, MPI_INT, data.data(), counts.data(), starts.data(), MPI_INT,
                step.root, step.comm);
  }
  return step.ring.rank == step.root ? same(data, step.sent_to(step.root)) : testing::AssertionSuccess();
}

testing::AssertionResult reduces(const Step& step) {
  const bool for_all = step.number % 2 == 0;
  Ints data = blank(step.length);
  const Ints own = step.block(step.ring.rank, 0);
  if (for_all) {
    MPI_Allreduce(own.data(), data.data(), step.length, MPI_INT, MPI_BXOR, step.comm);
  } else {
    MPI_Reduce(own.data(), data.data(), step.length, MPI_INT, MPI_BXOR, step.root, step.comm);
  }
  if (!for_all && step.ring.rank != step.root) return testing::AssertionSuccess();
  return same(data, step.combined(step.ring.size));
}

testing::AssertionResult scans(const Step& step) {
  Ints data = blank(step.length);
  MPI_Scan(step.block(step.ring.rank, 0).data(), data.data(), step.length, MPI_INT, MPI_BXOR, step.comm);
  return same(data, step.combined(step.ring.rank + 1));
}

testing::AssertionResult transposes(const Step& step) {
  Ints data = blank(step.length * step.ring.size);
  MPI_Alltoall(step.sent_by(step.ring.rank).data(), step.length, MPI_INT, data.data(), step.length, MPI_INT,
               step.comm);
  return same(data, step.sent_to(step.ring.rank));
}

// In the grid's second dimension each rank is its own neighbour.
testing::AssertionResult gathers_from_neighbours(const Step& step) {
  const Ints sources{step.ring.left, step.ring.right, step.ring.rank, step.ring.rank};
  Ints data = blank(step.length * 4);
  MPI_Neighbor_allgather(step.block(step.ring.rank, 0).data(), step.length, MPI_INT, data.data(), step.length,
                         MPI_INT, step.comm);
  return same(data, step.joined(4, [&](int index) { return step.block(sources[index], 0); }));
}

TEST(SequencesOfCollectives, KeepEachCallsDataApart) {
  constexpr std::array calls{
      broadcasts, scatters, gathers, reduces, scans, transposes, gathers_from_neighbours};
  constexpr std::array lengths{0, 1, 12, 13, 100, 100, 500, 2000, 2000, 20000, 70000};
  const Ints sizes{world.size, 1};
  const Ints periodic{1, 1};
  OwnedComm grid;
  MPI_Cart_create(MPI_COMM_WORLD, 2, sizes.data(), periodic.data(), 0, grid.out());

  std::mt19937 random{1};
  int root = 0;
  for (int number = 0; number < 1500 / world.size; ++number) {
    if (random() % 3 == 0) root = static_cast<int>(random() % world.size);
    const Step step{grid, Ring{grid}, number, lengths[random() % lengths.size()], root};
    const std::size_t call = random() % calls.size();
    ASSERT_TRUE(calls[call](step)) << "call " << call << " in step " << number;
  }
}

}  // namespace
