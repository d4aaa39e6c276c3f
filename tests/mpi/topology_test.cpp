// Virtual topologies and the collectives among neighbours.
#include <algorithm>
#include <climits>
#include <functional>
#include <random>

#include "support/forms.hpp"

namespace {

int kind_of(MPI_Comm comm) {
  int kind = 0;
  MPI_Topo_test(comm, &kind);
  return kind;
}

Ints chosen_dimensions(int nodes, Ints lengths) {
  MPI_Dims_create(nodes, static_cast<int>(lengths.size()), lengths.data());
  return lengths;
}

// Tries every falling sequence of factors.
int best_spread(int rest, int missing, int first, int previous) {
  if (missing == 0) return rest == 1 ? first - previous : INT_MAX;
  int best = INT_MAX;
  for (int factor = 1; factor <= std::min(rest, previous); ++factor) {
    if (rest % factor == 0)
      best = std::min(best, best_spread(rest / factor, missing - 1, std::max(first, factor), factor));
  }
  return best;
}

TEST(Dimensions, AreAsCloseAsAnySearchFinds) {
  for (int nodes = 1 + world.rank; nodes <= 800; nodes += world.size) {
    for (int count = 1; count <= 5; ++count) {
      const Ints lengths = chosen_dimensions(nodes, Ints(count));
      int product = 1;
      for (const int length : lengths) product *= length;
      EXPECT_TRUE(product == nodes && std::is_sorted(lengths.rbegin(), lengths.rend())) << nodes;
      EXPECT_EQ(lengths.front() - lengths.back(), best_spread(nodes, count, 0, nodes)) << nodes;
    }
  }
}

TEST(Dimensions, KeepWhatIsGivenAndReachTheLargestInt) {
  EXPECT_TRUE(same(chosen_dimensions(72, {0, 3, 0}), {6, 3, 4}));
  EXPECT_TRUE(
      same(chosen_dimensions(5040, Ints(3)), {21, 16, 15}));  // 20 x 18 x 14 is as close, but flatter.
  EXPECT_TRUE(same(chosen_dimensions(1, {}), {}));
  EXPECT_TRUE(same(chosen_dimensions(INT_MAX, {0, 0}), {INT_MAX, 1}));
  EXPECT_TRUE(same(chosen_dimensions(1 << 30, Ints(5)), Ints(5, 64)));
  EXPECT_EQ(chosen_dimensions(2095133040, Ints(40)).front(), 19);  // No int has more divisors.
}

TEST(Grids, NumberTheirRanksInRowMajorOrderAndShiftAlongThem) {
  const Ints lengths = world.size < 4 ? Ints{1, world.size} : Ints{2, world.size / 2};
  const int columns = lengths[1];
  const int periods[] = {1, 0};
  OwnedComm grid;
  MPI_Cart_create(MPI_COMM_WORLD, 2, lengths.data(), periods, 1, grid.out());
  int mapped = 0;
  MPI_Cart_map(MPI_COMM_WORLD, 2, lengths.data(), periods, &mapped);
  ASSERT_EQ(grid.is_null(), world.rank >= lengths[0] * columns);
  EXPECT_EQ(mapped, grid.is_null() ? MPI_UNDEFINED : Ring{grid}.rank);
  if (grid.is_null()) return;

  OwnedComm twin;
  MPI_Comm_dup(grid, twin.out());
  EXPECT_EQ(kind_of(twin), MPI_CART);
  const int row = mapped / columns;
  const int column = mapped % columns;
  Ints answers = blank(9);
  MPI_Cart_get(twin, 2, &answers[0], &answers[2], &answers[4]);
  MPI_Cart_coords(twin, Ring{twin}.size - 1, 2, &answers[6]);
  MPI_Cartdim_get(twin, &answers[8]);
  EXPECT_TRUE(same(answers, {lengths[0], columns, 1, 0, row, column, lengths[0] - 1, columns - 1, 2}));

  const int wrapped[] = {row - 3 * lengths[0], column};
  const int other_row = (row + 1) % lengths[0] * columns + column;
  answers = blank(5);
  MPI_Cart_rank(twin, wrapped, &answers[0]);
  MPI_Cart_shift(twin, 0, INT_MAX, &answers[1], &answers[2]);
  MPI_Cart_shift(twin, 1, 1, &answers[3], &answers[4]);
  EXPECT_TRUE(same(answers, {mapped, other_row, other_row, column == 0 ? MPI_PROC_NULL : mapped - 1,
                             column == columns - 1 ? MPI_PROC_NULL : mapped + 1}));
}

TEST(Grids, SplitIntoSlicesAsASplitByTheDroppedCoordinatesWould) {
  const Ints lengths = world.size < 4 ? Ints{world.size, 1, 1} : Ints{2, 1, world.size / 2};
  const int periods[] = {0, 1, 1};
  OwnedComm grid;
  MPI_Cart_create(MPI_COMM_WORLD, 3, lengths.data(), periods, 0, grid.out());
  if (grid.is_null()) return;
  int coordinates[3];
  MPI_Cart_coords(grid, world.rank, 3, coordinates);
  for (int choice = 0; choice < 8; ++choice) {
    const int kept[] = {choice & 1, choice & 2, choice & 4};
    int colour = 0;
    Ints wanted[3];
    for (int index = 0; index < 3; ++index) {
      if (kept[index] == 0) {
        colour = colour * world.size + coordinates[index];
        continue;
      }
      wanted[0].push_back(lengths[index]);
      wanted[1].push_back(periods[index]);
      wanted[2].push_back(coordinates[index]);
    }
    OwnedComm slice;
    OwnedComm split;
    MPI_Cart_sub(grid, kept, slice.out());
    MPI_Comm_split(grid, colour, 0, split.out());
    EXPECT_TRUE(same(members_of(slice), members_of(split)));
    EXPECT_EQ(kind_of(split), MPI_UNDEFINED);
    int count = 0;
    MPI_Cartdim_get(slice, &count);
    Ints actual[] = {blank(count), blank(count), blank(count)};
    MPI_Cart_get(slice, count, actual[0].data(), actual[1].data(), actual[2].data());
    for (int list = 0; list < 3; ++list) EXPECT_TRUE(same(actual[list], wanted[list]));
    MPI_Barrier(slice);
  }
}

TEST(Grids, WithoutDimensionsHaveOneRank) {
  OwnedComm point;
  MPI_Cart_create(MPI_COMM_WORLD, 0, nullptr, nullptr, 0, point.out());
  ASSERT_EQ(point.is_null(), world.rank != 0);
  if (point.is_null()) return;
  OwnedComm slice;
  MPI_Cart_sub(point, nullptr, slice.out());
  Ints answers = blank(3);
  MPI_Cart_rank(slice, nullptr, &answers[0]);
  MPI_Cartdim_get(slice, &answers[1]);
  MPI_Cart_coords(slice, 0, 1, &answers[2]);
  MPI_Neighbor_alltoall(&world.rank, 1, MPI_INT, &answers[2], 1, MPI_INT, slice);
  EXPECT_TRUE(same(answers, {0, 0, untouched}));
}

// Each rank's neighbours are its left, its right and itself.
void make_ring_graph(MPI_Comm* graph, Ints& ends, Ints& edges) {
  for (int rank = 0; rank < world.size; ++rank) {
    edges.insert(edges.end(), {(rank + world.size - 1) % world.size, (rank + 1) % world.size, rank});
    ends.push_back(static_cast<int>(edges.size()));
  }
  MPI_Graph_create(MPI_COMM_WORLD, world.size, ends.data(), edges.data(), 1, graph);
}

TEST(Graphs, GiveBackWhatMadeThem) {
  Ints ends;
  Ints edges;
  OwnedComm graph;
  make_ring_graph(graph.out(), ends, edges);
  EXPECT_EQ(kind_of(graph), MPI_GRAPH);
  Ints answers = blank(7);
  MPI_Graphdims_get(graph, &answers[0], &answers[1]);
  MPI_Graph_neighbors_count(graph, world.left, &answers[2]);
  MPI_Graph_map(MPI_COMM_WORLD, world.size, ends.data(), edges.data(), &answers[3]);
  MPI_Graph_neighbors(graph, world.rank, 2, &answers[4]);
  EXPECT_TRUE(same(answers, {world.size, 3 * world.size, 3, world.rank, world.left, world.right, untouched}));
  Ints actual_ends = blank(world.size);
  Ints actual_edges = blank(3 * world.size);
  MPI_Graph_get(graph, world.size, 3 * world.size, actual_ends.data(), actual_edges.data());
  EXPECT_TRUE(actual_ends == ends && actual_edges == edges);
}

TEST(Graphs, LeaveOutTheRanksBeyondTheirNodes) {
  for (const int nodes : {0, 1}) {
    const int no_edges[] = {0};
    OwnedComm graph;
    MPI_Graph_create(MPI_COMM_WORLD, nodes, no_edges, nullptr, 0, graph.out());
    EXPECT_EQ(graph.is_null(), world.rank >= nodes);
  }
}

struct Edges {
  Ints sources, source_weights, destinations, destination_weights;
  int weighted = 0;

  bool operator==(const Edges&) const = default;
};

Edges edges_of(MPI_Comm graph) {
  int in = 0;
  int out = 0;
  int weighted = 0;
  MPI_Dist_graph_neighbors_count(graph, &in, &out, &weighted);
  Edges edges{blank(in), blank(in), blank(out), blank(out), weighted};
  MPI_Dist_graph_neighbors(graph, in, edges.sources.data(), edges.source_weights.data(), out,
                           edges.destinations.data(), edges.destination_weights.data());
  return edges;
}

TEST(DistributedGraphs, ThatAreAdjacentKeepTheirEdgesInOrder) {
  const Edges given{{world.left, world.rank}, {5, 0}, {world.rank, world.right}, {0, 5}, 1};
  OwnedComm weighted;
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 2, given.sources.data(), given.source_weights.data(), 2,
                                 given.destinations.data(), given.destination_weights.data(), MPI_INFO_NULL,
                                 1, weighted.out());
  EXPECT_EQ(kind_of(weighted), MPI_DIST_GRAPH);
  EXPECT_TRUE(edges_of(weighted) == given);
  Ints first = blank(3);
  MPI_Dist_graph_neighbors(weighted, 1, first.data(), MPI_UNWEIGHTED, 0, nullptr, MPI_WEIGHTS_EMPTY);
  EXPECT_TRUE(same(first, {world.left, untouched, untouched}));

  OwnedComm plain;
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 2, given.sources.data(), MPI_UNWEIGHTED, 2,
                                 given.destinations.data(), MPI_UNWEIGHTED, MPI_INFO_NULL, 0, plain.out());
  EXPECT_TRUE(edges_of(plain) == (Edges{given.sources, blank(2), given.destinations, blank(2), 0}));
}

TEST(DistributedGraphs, WithoutEdgesStillKnowWhetherTheyAreWeighted) {
  for (const int* weights : {MPI_UNWEIGHTED, MPI_WEIGHTS_EMPTY}) {
    OwnedComm adjacent;
    OwnedComm general;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 0, nullptr, weights, 0, nullptr, weights, MPI_INFO_NULL, 0,
                                   adjacent.out());
    MPI_Dist_graph_create(MPI_COMM_WORLD, 0, nullptr, nullptr, nullptr, weights, MPI_INFO_NULL, 0,
                          general.out());
    const Edges none{{}, {}, {}, {}, weights == MPI_WEIGHTS_EMPTY};
    EXPECT_TRUE(edges_of(adjacent) == none && edges_of(general) == none);
    MPI_Neighbor_alltoall(nullptr, 1, MPI_INT, nullptr, 1, MPI_INT, general);
  }
}

TEST(DistributedGraphs, BringAnyRanksEdgesToBothTheirEnds) {
  for (unsigned seed = 1; seed <= 12; ++seed) {
    std::minstd_rand random{seed};
    Edges wanted{{}, {}, {}, {}, 1};
    Ints sources;
    Ints destinations;
    Ints weights;
    int weight = 0;
    for (int giver = 0; giver < world.size; ++giver) {
      for (auto left = seed == 12 ? 8000 : random() % 6; left > 0; --left, ++weight) {
        const int source = static_cast<int>(random() % world.size);
        const int destination = static_cast<int>(random() % world.size);
        if (giver == world.rank) {
          sources.push_back(source);
          destinations.push_back(destination);
          weights.push_back(weight);
        }
        if (destination == world.rank) {
          wanted.sources.push_back(source);
          wanted.source_weights.push_back(weight);
        }
        if (source == world.rank) {
          wanted.destinations.push_back(destination);
          wanted.destination_weights.push_back(weight);
        }
      }
    }
    OwnedComm graph;
    MPI_Dist_graph_create(MPI_COMM_WORLD, static_cast<int>(sources.size()), sources.data(),
                          Ints(sources.size(), 1).data(), destinations.data(),
                          weights.empty() ? MPI_WEIGHTS_EMPTY : weights.data(), MPI_INFO_NULL, 0,
                          graph.out());
    EXPECT_TRUE(edges_of(graph) == wanted) << seed;
  }
}

TEST(Topologies, RefuseBadDescriptionsAndTheWrongKind) {
  const ErrorsReturn errors_return;
  int numbers[] = {world.size + 1, 0};
  const int one[] = {1};
  const int flat[] = {0};
  MPI_Comm made = MPI_COMM_WORLD;
  EXPECT_TRUE(refused(MPI_Cart_create(MPI_COMM_WORLD, 1, numbers, flat, 0, &made), MPI_ERR_ARG, "has only"));
  EXPECT_EQ(made, MPI_COMM_NULL);
  EXPECT_TRUE(
      refused(MPI_Cart_create(MPI_COMM_WORLD, 1, flat, flat, 0, &made), MPI_ERR_DIMS, "dims[0] is 0"));
  EXPECT_TRUE(refused(MPI_Dims_create(world.size + 2, 2, numbers), MPI_ERR_DIMS, "no multiple"));
  EXPECT_TRUE(refused(MPI_Dims_create(2, 0, nullptr), MPI_ERR_DIMS));
  EXPECT_TRUE(refused(MPI_Graph_create(MPI_COMM_WORLD, 1, one, one, 0, &made), MPI_ERR_ARG, "edges[0] is 1"));
  EXPECT_TRUE(refused(
      MPI_Dist_graph_create(MPI_COMM_WORLD, 1, flat, one, numbers, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &made),
      MPI_ERR_RANK, "destinations[0]"));
  EXPECT_TRUE(refused(
      MPI_Dist_graph_create(MPI_COMM_WORLD, 1, flat, one, flat, MPI_WEIGHTS_EMPTY, MPI_INFO_NULL, 0, &made),
      MPI_ERR_ARG, "weights is MPI_WEIGHTS_EMPTY"));
  EXPECT_TRUE(refused(MPI_Neighbor_allgather(one, 1, MPI_INT, numbers, 1, MPI_INT, MPI_COMM_WORLD),
                      MPI_ERR_TOPOLOGY, "no topology"));

  OwnedComm line;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &world.size, flat, 0, line.out());
  int answer = 0;
  EXPECT_TRUE(refused(MPI_Cart_rank(line, numbers, &answer), MPI_ERR_ARG, "not periodic"));
  EXPECT_TRUE(refused(MPI_Cart_shift(line, 1, 1, &answer, &answer), MPI_ERR_ARG, "direction is 1"));
  EXPECT_TRUE(refused(MPI_Cart_coords(line, world.size, 1, &answer), MPI_ERR_RANK));
  EXPECT_TRUE(refused(MPI_Cart_coords(line, 0, 0, &answer), MPI_ERR_ARG, "maxdims is 0"));
  EXPECT_TRUE(refused(MPI_Graphdims_get(line, &answer, &answer), MPI_ERR_TOPOLOGY, "Cartesian"));
  EXPECT_TRUE(
      refused(MPI_Neighbor_alltoall(MPI_IN_PLACE, 1, MPI_INT, numbers, 1, MPI_INT, line), MPI_ERR_BUFFER));
}

class NeighborCollectives : public InEveryForm {
 protected:
  // `origins` says which of its sender's blocks each incoming block is.
  static void expect_exchanges(MPI_Comm comm, const Ints& sources, const Ints& origins, int destinations) {
    for (const int length : {0, 3, 20001}) {
      for (const bool ragged : {false, true}) {
        const auto block = [&](int from, int origin) {
          if (from == MPI_PROC_NULL) return blank(length);
          return pattern(ragged ? length + from + origin : length, from, origin);
        };
        std::vector<Ints> sent;
        std::vector<Ints> gathered;
        std::vector<Ints> transposed;
        sent.reserve(destinations);
        for (int index = 0; index < destinations; ++index) sent.push_back(block(world.rank, index));
        for (std::size_t index = 0; index < sources.size(); ++index) {
          gathered.push_back(block(sources[index], 0));
          transposed.push_back(block(sources[index], origins[index]));
        }
        expect_allgather(comm, block(world.rank, 0), {gathered, ragged}, ragged);
        expect_alltoall(comm, {sent, ragged}, {transposed, ragged}, ragged ? -1 : length);
      }
    }
  }

 private:
  static void expect_allgather(MPI_Comm comm, const Ints& own, const Blocks& in, bool ragged) {
    const int length = static_cast<int>(own.size());
    Ints result = in.blank_but(-1);
    if (ragged) {
      carry_out(FORMS(Neighbor_allgatherv, Ineighbor_allgatherv), own.data(), length, MPI_INT, result.data(),
                in.counts, in.displacements, MPI_INT, comm);
    } else {
      carry_out(FORMS(Neighbor_allgather, Ineighbor_allgather), own.data(), length, MPI_INT, result.data(),
                length, MPI_INT, comm);
    }
    EXPECT_TRUE(same(result, in.data));
  }

  // The length of ragged blocks is negative.
  static void expect_alltoall(MPI_Comm comm, const Blocks& out, const Blocks& in, int length) {
    Ints result = in.blank_but(-1);
    if (length >= 0) {
      carry_out(FORMS(Neighbor_alltoall, Ineighbor_alltoall), out.data.data(), length, MPI_INT, result.data(),
                length, MPI_INT, comm);
      EXPECT_TRUE(same(result, in.data));
      return;
    }
    carry_out(FORMS(Neighbor_alltoallv, Ineighbor_alltoallv), out.data.data(), out.counts, out.displacements,
              MPI_INT, result.data(), in.counts, in.displacements, MPI_INT, comm);
    EXPECT_TRUE(same(result, in.data));
    result = in.blank_but(-1);
    carry_out(FORMS(Neighbor_alltoallw, Ineighbor_alltoallw), out.data.data(), out.counts,
              out.byte_displacements, out.types.data(), result.data(), in.counts, in.byte_displacements,
              in.types.data(), comm);
    EXPECT_TRUE(same(result, in.data));
  }
};

TEST_P(NeighborCollectives, OnAGridCrossOverInEachDimensionAndSkipItsEdges) {
  const int lengths[] = {world.size, 1, 1};
  const int periods[] = {1, 1, 0};
  OwnedComm grid;
  MPI_Cart_create(MPI_COMM_WORLD, 3, lengths, periods, 0, grid.out());
  expect_exchanges(grid, {world.left, world.right, world.rank, world.rank, MPI_PROC_NULL, MPI_PROC_NULL},
                   {1, 0, 3, 2, 5, 4}, 6);
}

TEST_P(NeighborCollectives, OnAGraphMatchRepeatedEdgesInOrder) {
  Ints ends;
  Ints edges;
  OwnedComm graph;
  make_ring_graph(graph.out(), ends, edges);
  expect_exchanges(graph, {world.left, world.right, world.rank},
                   world.size > 2 ? Ints{1, 0, 2} : Ints{0, 1, 2}, 3);
}

TEST_P(NeighborCollectives, OnADistributedGraphFollowItsDirections) {
  // All send to rank 0, twice.
  Ints sources;
  Ints origins;
  for (int edge = 0; world.rank == 0 && edge < 2 * world.size; ++edge) {
    sources.push_back(world.size - 1 - edge / 2);
    origins.push_back(edge % 2);
  }
  const int destinations[] = {0, 0};
  OwnedComm star;
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, static_cast<int>(sources.size()), sources.data(),
                                 MPI_UNWEIGHTED, 2, destinations, MPI_UNWEIGHTED, MPI_INFO_NULL, 0,
                                 star.out());
  expect_exchanges(star, sources, origins, 2);
}

INSTANTIATE_TEST_SUITE_P(Forms, NeighborCollectives, every_form());

}  // namespace
