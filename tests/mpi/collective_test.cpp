// Every collective in its six forms, on intracommunicators and on an intercommunicator.
#include <algorithm>
#include <functional>

#include "support/forms.hpp"

namespace {

// The argument `root` of one rank, for one choice of the root.
struct Root {
  int argument;
  int world_rank;

  bool is_here() const { return world_rank == world.rank; }
  bool exchanges_with_me() const { return argument >= 0; }
};

// One run of a collective. Data is seeded by ranks in MPI_COMM_WORLD, which both groups of a team know.
struct Trial {
  MPI_Comm comm;
  Ints members;
  Ints peers;
  int length;
  bool in_place;

  bool is_inter() const { return members != peers; }
  int rank() const { return Ring{comm}.rank; }

  // The first and the last rank of each group.
  std::vector<Root> roots() const {
    std::vector<Root> roots;
    for (const Ints& group : {std::min(members, peers), std::max(members, peers)}) {
      for (const int rank : {0, static_cast<int>(group.size()) - 1}) {
        const int own_side = group[rank] == world.rank ? MPI_ROOT : MPI_PROC_NULL;
        roots.push_back({group == peers ? rank : own_side, group[rank]});
      }
      if (!is_inter()) break;
    }
    return roots;
  }

  // One block for each peer.
  Blocks blocks(bool ragged, const std::function<Ints(int peer)>& content) const {
    std::vector<Ints> contents;
    contents.reserve(peers.size());
    for (const int peer : peers) contents.push_back(content(peer));
    return {contents, ragged};
  }

  // Ragged blocks differ in length, the same both ways, and some are empty.
  Ints block(bool ragged, int from, int to) const {
    return pattern(!ragged ? length : (from + to) % 4 == 1 ? 0 : length + from + to, from, to);
  }

  const void* input(const Ints& data) const { return in_place ? MPI_IN_PLACE : data.data(); }
};

Ints sum_of_patterns(int length, const Ints& seeds) {
  Ints sum(length);
  for (const int seed : seeds) {
    const Ints term = pattern(length, seed);
    std::transform(sum.data(), sum.data() + length, term.data(), sum.data(), std::plus{});
  }
  return sum;
}

class Collectives : public InEveryForm {
 protected:
  void SetUp() override {
    const int colour = world.size > 2 && world.rank == 1 ? MPI_UNDEFINED : 0;
    MPI_Comm_split(MPI_COMM_WORLD, colour, -world.rank, reversed_subset_.out());
    if (world.size > 1) connect_even_and_odd(inter_.out());
  }

  // Long blocks take the same paths with either width of count, so the large-count forms skip them.
  void for_each_trial(const std::function<void(const Trial&)>& check) {
    for (const MPI_Comm comm : {MPI_COMM_WORLD, MPI_Comm{reversed_subset_}, MPI_Comm{inter_}}) {
      if (comm == MPI_COMM_NULL) continue;
      Trial trial{comm, members_of(comm), peers_of(comm), 0, false};
      for (const int length : {0, 1, 33, 1500, 20001}) {
        if (length > 33 && is_large_form()) continue;
        for (const bool in_place : {false, true}) {
          if (in_place && trial.is_inter()) continue;
          SCOPED_TRACE(testing::Message() << length << " ints, in place: " << in_place
                                          << ", peers: " << testing::PrintToString(trial.peers));
          trial.length = length;
          trial.in_place = in_place;
          check(trial);
        }
      }
    }
  }

 private:
  OwnedComm reversed_subset_;
  OwnedComm inter_;
};

TEST_P(Collectives, BarrierHoldsAllUntilTheLastHasCome) {
  // A synchronous send has been matched when it returns, and the last rank sends before it enters.
  const int last = world.size - 1;
  MPI_Request receive = MPI_REQUEST_NULL;
  MPI_Irecv(nullptr, 0, MPI_INT, last, 0, MPI_COMM_WORLD, &receive);
  for (int rank = 0; world.rank == last && rank < world.size; ++rank)
    MPI_Ssend(nullptr, 0, MPI_INT, rank, 0, MPI_COMM_WORLD);
  carry_out(MPI_Barrier, MPI_Barrier, MPI_Ibarrier, MPI_Ibarrier, MPI_Barrier_init, MPI_Barrier_init,
            MPI_COMM_WORLD);
  MPI_Cancel(&receive);
  MPI_Status status;
  MPI_Wait(&receive, &status);
  EXPECT_TRUE(describes(status, last, 0, 0));
}

TEST_P(Collectives, BroadcastCopiesTheRootsData) {
  for_each_trial([&](const Trial& trial) {
    for (const Root& root : trial.roots()) {
      const Ints original = pattern(trial.length, root.world_rank);
      Ints data = root.is_here() ? original : blank(trial.length);
      carry_out(FORMS(Bcast, Ibcast), data.data(), trial.length, MPI_INT, root.argument, trial.comm);
      EXPECT_TRUE(same(data, root.argument == MPI_PROC_NULL ? blank(trial.length) : original));
    }
  });
}

TEST_P(Collectives, GatherPutsEachBlockInItsPlace) {
  for_each_trial([&](const Trial& trial) {
    for (const bool ragged : {false, true}) {
      for (const Root& root : trial.roots()) {
        const Ints own = trial.block(ragged, world.rank, root.world_rank);
        const int length = static_cast<int>(own.size());
        const Blocks all =
            trial.blocks(ragged, [&](int peer) { return trial.block(ragged, peer, world.rank); });
        Ints result = all.blank_but(trial.in_place ? trial.rank() : -1);
        const void* input = root.is_here() ? trial.input(own) : own.data();
        void* output = root.is_here() ? result.data() : nullptr;
        const MPI_Datatype output_type = root.is_here() ? MPI_INT : MPI_DATATYPE_NULL;
        if (ragged) {
          carry_out(FORMS(Gatherv, Igatherv), input, length, MPI_INT, output, all.counts, all.displacements,
                    output_type, root.argument, trial.comm);
        } else {
          carry_out(FORMS(Gather, Igather), input, length, MPI_INT, output, length, output_type,
                    root.argument, trial.comm);
        }
        EXPECT_TRUE(!root.is_here() ? testing::AssertionSuccess() : same(result, all.data));
      }
    }
  });
}

TEST_P(Collectives, ScatterGivesEachItsBlock) {
  for_each_trial([&](const Trial& trial) {
    for (const bool ragged : {false, true}) {
      for (const Root& root : trial.roots()) {
        const Ints own = trial.block(ragged, root.world_rank, world.rank);
        const int length = static_cast<int>(own.size());
        const Blocks all =
            trial.blocks(ragged, [&](int peer) { return trial.block(ragged, world.rank, peer); });
        Ints result = blank(length);
        const bool in_place = trial.in_place && root.is_here();
        const void* input = root.is_here() ? all.data.data() : nullptr;
        const MPI_Datatype input_type = root.is_here() ? MPI_INT : MPI_DATATYPE_NULL;
        void* output = in_place ? MPI_IN_PLACE : result.data();
        if (ragged) {
          carry_out(FORMS(Scatterv, Iscatterv), input, all.counts, all.displacements, input_type, output,
                    length, MPI_INT, root.argument, trial.comm);
        } else {
          carry_out(FORMS(Scatter, Iscatter), input, length, input_type, output, length, MPI_INT,
                    root.argument, trial.comm);
        }
        EXPECT_TRUE(same(result, root.exchanges_with_me() && !in_place ? own : blank(length)));
      }
    }
  });
}

TEST_P(Collectives, AllgatherGivesAllEveryBlock) {
  for_each_trial([&](const Trial& trial) {
    for (const bool ragged : {false, true}) {
      const Ints own = trial.block(ragged, world.rank, 0);
      const int length = static_cast<int>(own.size());
      const Blocks all = trial.blocks(ragged, [&](int peer) { return trial.block(ragged, peer, 0); });
      Ints result = all.blank_but(trial.in_place ? trial.rank() : -1);
      if (ragged) {
        carry_out(FORMS(Allgatherv, Iallgatherv), trial.input(own), length, MPI_INT, result.data(),
                  all.counts, all.displacements, MPI_INT, trial.comm);
      } else {
        carry_out(FORMS(Allgather, Iallgather), trial.input(own), length, MPI_INT, result.data(), length,
                  MPI_INT, trial.comm);
      }
      EXPECT_TRUE(same(result, all.data));
    }
  });
}

TEST_P(Collectives, AlltoallTransposesTheBlocks) {
  for_each_trial([&](const Trial& trial) {
    for (const char variant : {' ', 'v', 'w'}) {
      const bool ragged = variant != ' ';
      const Blocks out =
          trial.blocks(ragged, [&](int peer) { return trial.block(ragged, world.rank, peer); });
      const Blocks in = trial.blocks(ragged, [&](int peer) { return trial.block(ragged, peer, world.rank); });
      Ints result = trial.in_place ? out.data : in.blank_but(-1);
      const void* input = trial.input(out.data);
      if (variant == 'w') {
        carry_out(FORMS(Alltoallw, Ialltoallw), input, out.counts, out.byte_displacements, out.types.data(),
                  result.data(), in.counts, in.byte_displacements, in.types.data(), trial.comm);
      } else if (variant == 'v') {
        carry_out(FORMS(Alltoallv, Ialltoallv), input, out.counts, out.displacements, MPI_INT, result.data(),
                  in.counts, in.displacements, MPI_INT, trial.comm);
      } else {
        carry_out(FORMS(Alltoall, Ialltoall), input, trial.length, MPI_INT, result.data(), trial.length,
                  MPI_INT, trial.comm);
      }
      EXPECT_TRUE(same(result, in.data)) << "MPI_Alltoall" << variant;
    }
  });
}

TEST_P(Collectives, ReduceAndAllreduceSumThePeersData) {
  for_each_trial([&](const Trial& trial) {
    const Ints own = pattern(trial.length, world.rank);
    const Ints sum = sum_of_patterns(trial.length, trial.peers);
    for (const Root& root : trial.roots()) {
      Ints result = trial.in_place ? own : blank(trial.length);
      carry_out(FORMS(Reduce, Ireduce), root.is_here() ? trial.input(own) : own.data(),
                root.is_here() ? result.data() : nullptr, trial.length, MPI_INT, MPI_SUM, root.argument,
                trial.comm);
      EXPECT_TRUE(!root.is_here() ? testing::AssertionSuccess() : same(result, sum));
    }
    Ints result = trial.in_place ? own : blank(trial.length);
    carry_out(FORMS(Allreduce, Iallreduce), trial.input(own), result.data(), trial.length, MPI_INT, MPI_SUM,
              trial.comm);
    EXPECT_TRUE(same(result, sum));
    EXPECT_TRUE(same(own, pattern(trial.length, world.rank)));
  });
}

TEST_P(Collectives, ReduceScatterGivesEachItsPartOfTheSum) {
  for_each_trial([&](const Trial& trial) {
    // Both groups of an intercommunicator must give equally much.
    const int size = static_cast<int>(trial.members.size());
    const int share = trial.length * (trial.is_inter() ? static_cast<int>(trial.peers.size()) : 1);
    const Ints own = pattern(share * size, world.rank);
    const Ints sum = sum_of_patterns(share * size, trial.peers);
    for (const bool ragged : {false, true}) {
      Ints counts(size, share);
      if (ragged) {
        counts.front() -= share;
        counts.back() += share;
      }
      const int length = counts[trial.rank()];
      Ints result = trial.in_place ? own : blank(length);
      if (ragged) {
        carry_out(FORMS(Reduce_scatter, Ireduce_scatter), trial.input(own), result.data(), Numbers{counts},
                  MPI_INT, MPI_SUM, trial.comm);
      } else {
        carry_out(FORMS(Reduce_scatter_block, Ireduce_scatter_block), trial.input(own), result.data(), share,
                  MPI_INT, MPI_SUM, trial.comm);
      }
      auto part = sum.begin();
      for (int rank = 0; rank < trial.rank(); ++rank) part += counts[rank];
      result.resize(length);
      EXPECT_TRUE(same(result, {part, part + length}));
    }
  });
}

TEST_P(Collectives, ScansSumTheLowerRanksData) {
  for_each_trial([&](const Trial& trial) {
    if (trial.is_inter()) return;
    const Ints own = pattern(trial.length, world.rank);
    Ints lower{trial.members.begin(), trial.members.begin() + trial.rank()};
    Ints result = trial.in_place ? own : blank(trial.length);
    carry_out(FORMS(Exscan, Iexscan), trial.input(own), result.data(), trial.length, MPI_INT, MPI_SUM,
              trial.comm);
    EXPECT_TRUE(lower.empty() ? testing::AssertionSuccess()
                              : same(result, sum_of_patterns(trial.length, lower)));

    lower.push_back(world.rank);
    result = trial.in_place ? own : blank(trial.length);
    carry_out(FORMS(Scan, Iscan), trial.input(own), result.data(), trial.length, MPI_INT, MPI_SUM,
              trial.comm);
    EXPECT_TRUE(same(result, sum_of_patterns(trial.length, lower)));
  });
}

// An item is a first and a last rank with a gap between. Joining is right only in the order of the ranks.
void join_ranges(void* lower, void* higher, int* count, MPI_Datatype*) {
  const int* first = static_cast<const int*>(lower);
  int* second = static_cast<int*>(higher);
  for (int item = 0; item < *count; ++item, first += 3, second += 3)
    second[0] = first[2] + 1 == second[0] ? first[0] : -1000;
}

TEST_P(Collectives, KeepRankOrderAndGapsForAUsersOperator) {
  MPI_Op join = MPI_OP_NULL;
  MPI_Op_create(join_ranges, 0, &join);
  MPI_Datatype range = MPI_DATATYPE_NULL;
  MPI_Type_vector(2, 1, 2, MPI_INT, &range);
  MPI_Type_commit(&range);
  for (const int length : {1, 9000}) {
    const auto ranges = [&](int first, int gap, int last) {
      Ints items;
      for (int item = 0; item < length; ++item) items.insert(items.end(), {first, gap, last});
      return items;
    };
    const Ints own = ranges(world.rank, 7, world.rank);
    const Ints whole = ranges(0, untouched, world.size - 1);
    Ints result = blank(3 * length);
    carry_out(FORMS(Reduce, Ireduce), own.data(), result.data(), length, range, join, world.size / 2,
              MPI_COMM_WORLD);
    EXPECT_TRUE(same(result, world.rank == world.size / 2 ? whole : blank(3 * length)));
    carry_out(FORMS(Scan, Iscan), own.data(), result.data(), length, range, join, MPI_COMM_WORLD);
    EXPECT_TRUE(same(result, ranges(0, untouched, world.rank)));
    carry_out(FORMS(Allreduce, Iallreduce), own.data(), result.data(), length, range, join, MPI_COMM_WORLD);
    EXPECT_TRUE(same(result, whole));
  }
  MPI_Type_free(&range);
  MPI_Op_free(&join);
}

INSTANTIATE_TEST_SUITE_P(Forms, Collectives, every_form());

TEST(LongCollectives, PassThroughManyFragments) {
  constexpr int length = 700001;
  Ints data = pattern(length, world.rank);
  MPI_Allreduce(MPI_IN_PLACE, data.data(), length, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  EXPECT_TRUE(same(data, pattern(length, world.size - 1)));
  data = pattern(length, world.rank);
  MPI_Bcast(data.data(), length, MPI_INT, world.size / 2, MPI_COMM_WORLD);
  EXPECT_TRUE(same(data, pattern(length, world.size / 2)));
}

TEST(LogicalOperators, TakeIntegersOfEveryLanguage) {
  for (MPI_Datatype type : {MPI_AINT, MPI_COUNT, MPI_OFFSET, MPI_INTEGER8}) {
    const std::int64_t given[] = {0, std::int64_t{1} << 40};
    std::int64_t result[] = {0, 0};
    MPI_Reduce_local(given, result, 2, type, MPI_LOR);
    EXPECT_EQ(result[0], 0);
    EXPECT_EQ(result[1], 1);
  }
}

MPI_Datatype block_at(const Ints& data, int length) {
  MPI_Aint address = 0;
  MPI_Get_address(data.data(), &address);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_hindexed_block(1, length, &address, MPI_INT, &type);
  MPI_Type_commit(&type);
  return type;
}

TEST(CollectivesAtBottom, KeepTheRanksOwnBlock) {
  constexpr int length = 3;
  constexpr int calls_to_reach_shared_memory = 20;
  const Ints sent(static_cast<std::size_t>(length) * world.size, 7);
  Ints received(sent.size());
  MPI_Datatype from = block_at(sent, length);
  MPI_Datatype to = block_at(received, length);
  for (int call = 0; call < calls_to_reach_shared_memory; ++call) {
    for (const auto collective : {MPI_Allgather, MPI_Alltoall}) {
      std::ranges::fill(received, 0);
      collective(MPI_BOTTOM, 1, from, MPI_BOTTOM, 1, to, MPI_COMM_WORLD);
      EXPECT_TRUE(same(received, sent));
    }
  }
  MPI_Type_free(&from);
  MPI_Type_free(&to);
}

TEST(MismatchedCollectives, NeverMakeLaterOnesWrongInSilence) {
  constexpr int length = 200;
  constexpr int mismatched_call = 20;  // By then the communicator uses shared memory, where it can.
  const ErrorsReturn errors_return;
  OwnedComm pair;
  MPI_Comm_split(MPI_COMM_WORLD, world.rank / 2, 0, pair.out());
  const bool is_root = world.rank % 2 == 0;
  for (int call = 0; call < 3 * mismatched_call; ++call) {
    Ints data = is_root ? pattern(length, call) : blank(length);
    const bool too_short = call == mismatched_call && !is_root;
    const int code = MPI_Bcast(data.data(), too_short ? length / 2 : length, MPI_INT, 0, pair);
    if (too_short) {
      EXPECT_TRUE(refused(code, MPI_ERR_TRUNCATE));
    } else if (code == MPI_SUCCESS) {
      EXPECT_TRUE(same(data, pattern(length, call)));
    }
  }
}

TEST(OverlappingCollectives, CompleteInAnyOrder) {
  constexpr int count = 40;
  std::vector<Ints> data;
  MPI_Request requests[count];
  const auto length_of = [](int number) { return number % 5 == 0 ? 20000 : number; };
  for (int number = 0; number < count; ++number) {
    int* values = data.emplace_back(pattern(length_of(number), world.rank, number)).data();
    if (number % 2 == 0) {
      MPI_Ibcast(values, length_of(number), MPI_INT, 0, MPI_COMM_WORLD, &requests[number]);
    } else {
      MPI_Iallreduce(MPI_IN_PLACE, values, length_of(number), MPI_INT, MPI_MIN, MPI_COMM_WORLD,
                     &requests[number]);
    }
    if (number == count / 2) MPI_Barrier(MPI_COMM_WORLD);
  }
  for (int step = 0; step < count; ++step) {
    const int number = world.rank % 2 == 0 ? count - 1 - step : step;
    MPI_Wait(&requests[number], MPI_STATUS_IGNORE);
    EXPECT_TRUE(same(data[number], pattern(length_of(number), 0, number)));
  }
}

TEST(OverlappingCollectives, MayPassABlockingOneOnSomeRanksOnly) {
  for (int round = 0; round < 40; ++round) {  // Enough to move to shared memory.
    const bool is_early = world.rank == round % world.size;
    int sum = 0;
    int greatest = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    if (is_early) MPI_Iallreduce(&round, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Allreduce(&world.rank, &greatest, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    if (!is_early) MPI_Iallreduce(&round, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_EQ(sum, round * world.size);
    EXPECT_EQ(greatest, world.size - 1);
  }
}

TEST(PersistentCollectives, StartAgainAndInAnyOrder) {
  int values[2] = {};
  int results[2] = {};
  MPI_Request requests[2];
  MPI_Allreduce_init(&values[0], &results[0], 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, MPI_INFO_NULL,
                     &requests[0]);
  MPI_Allreduce_init(&values[1], &results[1], 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD, MPI_INFO_NULL,
                     &requests[1]);
  // Enough rounds for each to warm up, and then to go round its own flag slots.
  for (int round = 0; round < 100; ++round) {
    values[0] = values[1] = 100 * round + world.rank;
    const int first = (world.rank + round) % 2;
    MPI_Start(&requests[first]);
    MPI_Start(&requests[1 - first]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    EXPECT_TRUE(same({results[0], results[1]}, {100 * round + world.size - 1, 100 * round}));
  }
  for (MPI_Request& request : requests) MPI_Request_free(&request);
}

}  // namespace
