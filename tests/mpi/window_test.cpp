// One-sided communication, on each flavour of window.
#include <algorithm>
#include <numeric>
#include <random>
#include <thread>

#include "support/support.hpp"

namespace {

// Gives other ranks the time to do what they must not.
void linger() { std::this_thread::sleep_for(std::chrono::milliseconds{5}); }

// A window of ints on MPI_COMM_WORLD, all zero at first.
class IntWindow {
 public:
  IntWindow(int flavour, int length) : length_{length}, bases_(world.size) {
    const MPI_Aint bytes = length * MPI_Aint{sizeof(int)};
    own_.resize(length);
    cells = own_.data();
    if (flavour == MPI_WIN_FLAVOR_CREATE) {
      MPI_Win_create(cells, bytes, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &handle_);
    } else if (flavour == MPI_WIN_FLAVOR_ALLOCATE) {
      MPI_Win_allocate(bytes, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &handle_);
    } else if (flavour == MPI_WIN_FLAVOR_SHARED) {
      MPI_Win_allocate_shared(bytes, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &handle_);
    } else {
      MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &handle_);
      MPI_Win_attach(handle_, cells, bytes);
      MPI_Get_address(cells, &bases_[world.rank]);
      MPI_Allgather(MPI_IN_PLACE, 0, MPI_AINT, bases_.data(), 1, MPI_AINT, MPI_COMM_WORLD);
      unit_ = sizeof(int);
    }
    std::fill_n(cells, length, 0);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  ~IntWindow() { MPI_Win_free(&handle_); }
  IntWindow(const IntWindow&) = delete;
  IntWindow& operator=(const IntWindow&) = delete;

  operator MPI_Win() const { return handle_; }
  MPI_Aint at(int rank, int cell) const { return bases_[rank] + cell * unit_; }

  // What this rank holds once all have finished.
  Ints settled() const {
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, world.rank, 0, handle_);
    Ints values(cells, cells + length_);
    MPI_Win_unlock(world.rank, handle_);
    MPI_Barrier(MPI_COMM_WORLD);
    return values;
  }

  int* cells = nullptr;

 private:
  int length_;
  Ints own_;
  std::vector<MPI_Aint> bases_;
  MPI_Aint unit_ = 1;
  MPI_Win handle_ = MPI_WIN_NULL;
};

bool spans_hosts() { return std::ssize(ranks_of_this_host()) < world.size; }

class Windows : public testing::TestWithParam<int> {};
class WindowsWithMemory : public Windows {};  // A dynamic window has none of its own.

const Precondition one_host{"Flavours/*/Shared", [] { return !spans_hosts(); }};

std::string flavour_name(const testing::TestParamInfo<int>& flavour) {
  if (flavour.param == MPI_WIN_FLAVOR_CREATE) return "Created";
  if (flavour.param == MPI_WIN_FLAVOR_ALLOCATE) return "Allocated";
  return flavour.param == MPI_WIN_FLAVOR_DYNAMIC ? "Dynamic" : "Shared";
}

MPI_Datatype scattered_ints(const Ints& places) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_indexed_block(static_cast<int>(places.size()), 1, places.data(), MPI_INT, &type);
  MPI_Type_commit(&type);
  return type;
}

TEST_P(Windows, AnOperatorNeedNotSuitTheTypeOfAnEmptyAccumulation) {
  const IntWindow window{GetParam(), 1};
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  const auto add_bytes = [&](int count) {
    return MPI_Accumulate("1", count, MPI_BYTE, world.right, window.at(world.right, 0), count, MPI_BYTE,
                          MPI_SUM, window);
  };
  MPI_Win_fence(0, window);
  EXPECT_EQ(add_bytes(0), MPI_SUCCESS);
  EXPECT_TRUE(refused(add_bytes(1), MPI_ERR_OP));
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
}

TEST_P(WindowsWithMemory, AQueryForTheNullProcessDescribesTheLowestRankWithMemory) {
  const IntWindow window{GetParam(), world.size == 1 ? 1 : world.rank};
  const auto query = [&](int rank) {
    std::pair<MPI_Aint, void*> part;
    int unit = 0;
    MPI_Win_shared_query(window, rank, &part.first, &unit, &part.second);
    return part;
  };
  EXPECT_EQ(query(MPI_PROC_NULL), query(1 % world.size));
}

TEST_P(Windows, PutsAndGetsOfEveryLengthAreCompleteAfterAFence) {
  const IntWindow window{GetParam(), 100000};
  for (const int length : message_lengths) {
    const Ints sent = pattern(length, world.rank, length);
    Ints fetched = blank(length);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    MPI_Put(sent.data(), length, MPI_INT, world.right, window.at(world.right, 0), length, MPI_INT, window);
    MPI_Win_fence(0, window);
    EXPECT_TRUE(same({window.cells, window.cells + length}, pattern(length, world.left, length)));
    MPI_Get(fetched.data(), length, MPI_INT, world.right, window.at(world.right, 0), length, MPI_INT, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    EXPECT_TRUE(same(fetched, sent));
  }
}

TEST_P(Windows, RandomTypesOnBothSidesTouchOnlyTheirOwnPlaces) {
  constexpr int length = 30000;
  const IntWindow window{GetParam(), length};
  std::mt19937 random{7};
  Ints model(length);
  for (const int count : {1, 3, 100, 9000}) {
    Ints near(length);
    Ints far(length);
    std::iota(near.begin(), near.end(), 0);
    std::iota(far.begin(), far.end(), 0);
    std::ranges::shuffle(near, random);
    std::ranges::shuffle(far, random);
    near.resize(count);
    far.resize(count);
    MPI_Datatype origin = scattered_ints(near);
    MPI_Datatype target = scattered_ints(far);
    const Ints values = pattern(length, count);
    Ints before = blank(length);
    Ints after = blank(length);
    const MPI_Aint start = window.at(world.right, 0);

    MPI_Win_lock(MPI_LOCK_SHARED, world.right, 0, window);
    MPI_Put(values.data(), 1, origin, world.right, start, 1, target, window);
    MPI_Win_flush(world.right, window);
    MPI_Get_accumulate(values.data(), 1, origin, before.data(), 1, origin, world.right, start, 1, target,
                       MPI_BXOR, window);
    MPI_Accumulate(values.data(), count, MPI_INT, world.right, start, 1, target, MPI_BOR, window);
    MPI_Win_flush(world.right, window);
    MPI_Get(after.data(), count, MPI_INT, world.right, start, 1, target, window);
    // The operations keep what they need of the types.
    MPI_Type_free(&origin);
    MPI_Type_free(&target);
    MPI_Win_unlock(world.right, window);

    Ints wanted_before = blank(length);
    Ints wanted_after = blank(length);
    for (int item = 0; item < count; ++item) {
      wanted_before[near[item]] = values[near[item]];
      wanted_after[item] = model[far[item]] = values[item];
    }
    EXPECT_TRUE(same(before, wanted_before));
    EXPECT_TRUE(same(after, wanted_after));
    EXPECT_TRUE(same(window.settled(), model));
  }
}

TEST_P(Windows, SingleAndBulkAccumulationsOnTheSameCellsLoseNothing) {
  constexpr int length = 64;
  constexpr int rounds = 2000;
  const IntWindow window{GetParam(), length};
  const Ints ones(length, 1);
  Ints tickets(rounds);
  MPI_Win_lock_all(0, window);
  for (int round = 0; round < rounds; ++round) {
    MPI_Fetch_and_op(ones.data(), &tickets[round], MPI_INT, 0, window.at(0, 0), MPI_SUM, window);
    MPI_Accumulate(ones.data(), length, MPI_INT, 0, window.at(0, 0), length, MPI_INT, MPI_SUM, window);
  }
  MPI_Win_unlock_all(window);
  EXPECT_EQ(std::ranges::adjacent_find(tickets, std::greater_equal{}), tickets.end());

  Ints wanted(length, world.rank == 0 ? rounds * world.size : 0);
  wanted[0] *= 2;
  EXPECT_TRUE(same(window.settled(), wanted));
}

TEST_P(Windows, AnExclusiveLockKeepsOthersOut) {
  constexpr int rounds = 50;
  const IntWindow window{GetParam(), 1};
  for (int round = 0; round < rounds; ++round) {
    int value = 0;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Get(&value, 1, MPI_INT, 0, window.at(0, 0), 1, MPI_INT, window);
    MPI_Win_flush_local(0, window);
    if (round == 0) linger();
    ++value;
    MPI_Put(&value, 1, MPI_INT, 0, window.at(0, 0), 1, MPI_INT, window);
    MPI_Win_unlock(0, window);
  }
  EXPECT_EQ(window.settled()[0], world.rank == 0 ? rounds * world.size : 0);
}

TEST_P(Windows, RanksThatPollUnderASharedLockDoNotStarveAWriter) {
  const IntWindow window{GetParam(), 1};
  const bool writes = world.rank == world.size - 1;
  if (writes) linger();  // The readers begin first.
  for (int flag = writes ? 1 : 0, done = 0; done == 0; done = flag) {
    MPI_Win_lock(writes ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, window);
    if (writes) {
      MPI_Put(&flag, 1, MPI_INT, 0, window.at(0, 0), 1, MPI_INT, window);
    } else {
      MPI_Get(&flag, 1, MPI_INT, 0, window.at(0, 0), 1, MPI_INT, window);
      MPI_Win_flush(0, window);
      linger();  // So that their epochs overlap, and the lock is never free by chance.
    }
    MPI_Win_unlock(0, window);
  }
  EXPECT_EQ(window.settled()[0], world.rank == 0 ? 1 : 0);
}

TEST_P(Windows, OnlyOneRankWinsACompareAndSwap) {
  const IntWindow window{GetParam(), 1};
  const int claim = world.rank + 1;
  const int free = 0;
  int found = -1;
  MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
  MPI_Compare_and_swap(&claim, &free, &found, MPI_INT, 0, window.at(0, 0), window);
  MPI_Win_unlock_all(window);
  int winners = found == free ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &winners, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  EXPECT_EQ(winners, 1);
}

TEST_P(Windows, PairsWithHolesAccumulateAndKeepTheirHoles) {
  struct Pair {
    double value;
    int index;
    int hole;
  };
  constexpr int count = 3000;
  const IntWindow window{GetParam(), count * 4};
  const std::vector<Pair> pairs(count, {1.0 + world.rank, world.rank, 99});
  MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
  MPI_Accumulate(pairs.data(), count, MPI_DOUBLE_INT, 0, window.at(0, 0), count, MPI_DOUBLE_INT, MPI_MAXLOC,
                 window);
  MPI_Win_unlock(0, window);
  const Ints cells = window.settled();
  if (world.rank != 0) return;
  for (std::size_t pair = 0; pair < count; ++pair) {
    ASSERT_EQ(cells[4 * pair + 2], world.size - 1);
    ASSERT_EQ(cells[4 * pair + 3], 0);
  }
}

TEST_P(Windows, APutWaitsForTheTargetsPost) {
  const IntWindow window{GetParam(), 1};
  const WorldGroup left{Ints{world.left}};
  const WorldGroup right{Ints{world.right}};
  for (int round = 1; round <= 20; ++round) {
    *window.cells = untouched;
    if (round <= 2 && world.rank % 2 == round % 2) linger();
    EXPECT_EQ(*window.cells, untouched);
    MPI_Win_post(left, 0, window);
    MPI_Win_start(right, 0, window);
    MPI_Put(&round, 1, MPI_INT, world.right, window.at(world.right, 0), 1, MPI_INT, window);
    MPI_Win_complete(window);
    int done = round % 2;
    if (done != 0) MPI_Win_wait(window);
    while (done == 0) MPI_Win_test(window, &done);
    EXPECT_EQ(*window.cells, round);
  }
}

TEST_P(Windows, AFailedOperationStillEndsTheEpochOfItsTarget) {
  const IntWindow window{GetParam(), 1};
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  const WorldGroup left{Ints{world.left}};
  const WorldGroup right{Ints{world.right}};
  MPI_Win_post(left, 0, window);
  MPI_Win_start(right, 0, window);
  const int put =
      MPI_Put(&world.rank, 1, MPI_INT, world.right, window.at(world.right, 9), 1, MPI_INT, window);
  const int completed = MPI_Win_complete(window);
  EXPECT_TRUE(refused(put != MPI_SUCCESS ? put : completed, MPI_ERR_RMA_RANGE));
  EXPECT_EQ(MPI_Win_wait(window), MPI_SUCCESS);
}

TEST_P(Windows, ARequestCompletesItsOperationLocally) {
  const IntWindow window{GetParam(), 100000};
  const MPI_Aint start = window.at(world.right, 0);
  MPI_Win_lock_all(0, window);
  for (const int length : message_lengths) {
    Ints values = pattern(length, world.rank);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Rput(values.data(), length, MPI_INT, world.right, start, length, MPI_INT, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    values = blank(length);
    MPI_Win_flush_all(window);
    MPI_Rget(values.data(), length, MPI_INT, world.right, start, length, MPI_INT, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_TRUE(same(values, pattern(length, world.rank)));
    values = blank(length);
    MPI_Rget_accumulate(nullptr, 0, MPI_DATATYPE_NULL, values.data(), length, MPI_INT, world.right, start,
                        length, MPI_INT, MPI_NO_OP, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_TRUE(same(values, pattern(length, world.rank)));
  }
  MPI_Win_unlock_all(window);
}

TEST_P(Windows, MisuseIsRefusedAndHarmsNothing) {
  const IntWindow window{GetParam(), 4};
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  const Ints values(20000, 1);
  const auto put = [&](int count, int cell) {
    return MPI_Put(values.data(), count, MPI_INT, world.right, window.at(world.right, cell), count, MPI_INT,
                   window);
  };
  EXPECT_TRUE(refused(put(1, 0), MPI_ERR_RMA_SYNC, "no epoch"));
  EXPECT_TRUE(refused(MPI_Win_unlock(0, window), MPI_ERR_RMA_SYNC));
  EXPECT_TRUE(refused(MPI_Win_complete(window), MPI_ERR_RMA_SYNC));
  EXPECT_TRUE(refused(MPI_Win_lock(7, 0, 0, window), MPI_ERR_LOCKTYPE));
  MPI_Win_lock_all(0, window);
  EXPECT_TRUE(refused(MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window), MPI_ERR_RMA_SYNC));
  for (const int count : {2, 20000}) {
    // Only the target knows what is attached to a dynamic window.
    const int code = put(count, 3);
    EXPECT_TRUE(refused(code != MPI_SUCCESS ? code : MPI_Win_flush_all(window), MPI_ERR_RMA_RANGE));
  }
  EXPECT_EQ(MPI_Win_unlock_all(window), MPI_SUCCESS);
  EXPECT_TRUE(same(window.settled(), Ints(4)));
}

TEST_P(Windows, AttributesDescribeTheWindow) {
  const IntWindow window{GetParam(), 5};
  const bool is_dynamic = GetParam() == MPI_WIN_FLAVOR_DYNAMIC;
  void* value = nullptr;
  int found = 0;
  MPI_Win_get_attr(window, MPI_WIN_BASE, &value, &found);
  EXPECT_EQ(value, is_dynamic ? MPI_BOTTOM : window.cells);
  MPI_Win_get_attr(window, MPI_WIN_SIZE, &value, &found);
  EXPECT_EQ(*static_cast<MPI_Aint*>(value), is_dynamic ? 0 : 20);
  MPI_Win_get_attr(window, MPI_WIN_CREATE_FLAVOR, &value, &found);
  EXPECT_EQ(*static_cast<int*>(value), GetParam());
  EXPECT_EQ(MPI_Win_fromint(MPI_Win_toint(window)), window);
}

INSTANTIATE_TEST_SUITE_P(Flavours, Windows,
                         testing::Values(MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE,
                                         MPI_WIN_FLAVOR_DYNAMIC, MPI_WIN_FLAVOR_SHARED),
                         flavour_name);
INSTANTIATE_TEST_SUITE_P(Flavours, WindowsWithMemory,
                         testing::Values(MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE,
                                         MPI_WIN_FLAVOR_SHARED),
                         flavour_name);

TEST(WindowCreation, EachRankKeepsItsOwnSizeAndUnit) {
  for (const bool units_differ : {false, true}) {
    const auto unit_of = [&](int rank) { return units_differ ? rank + 1 : 1; };
    const auto units_of = [&](int rank) { return units_differ ? 60 / unit_of(rank) : rank + 1; };
    std::vector<char> memory(units_differ ? 60 : units_of(world.rank));
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_create(memory.data(), std::ssize(memory), unit_of(world.rank), MPI_INFO_NULL, MPI_COMM_WORLD,
                   &window);
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    MPI_Win_fence(0, window);
    const char one = 1;
    for (int rank = 0; rank < world.size; ++rank) {
      const auto add_at = [&](MPI_Aint place) {
        return MPI_Accumulate(&one, 1, MPI_INT8_T, rank, place, 1, MPI_INT8_T, MPI_SUM, window);
      };
      EXPECT_EQ(add_at(units_of(rank) - 1), MPI_SUCCESS);
      EXPECT_TRUE(refused(add_at(units_of(rank) + 1), MPI_ERR_RMA_RANGE));
    }
    MPI_Win_fence(0, window);
    EXPECT_EQ(memory[static_cast<std::size_t>(units_of(world.rank) - 1) * unit_of(world.rank)], world.size);
    MPI_Win_free(&window);
  }
}

TEST(WindowCreation, FailsOnAllRanksIfMemoryCannotBackOnePart) {
  const ErrorsReturn errors_return;
  const MPI_Aint bytes = world.rank == world.size - 1 ? MPI_Aint{1} << 50 : 8;
  void* base = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  EXPECT_TRUE(
      refused(MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window), MPI_ERR_NO_MEM));
  EXPECT_TRUE(refused(MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window),
                      spans_hosts() ? MPI_ERR_RMA_SHARED : MPI_ERR_NO_MEM));
  EXPECT_TRUE(
      refused(MPI_Win_create(&base, 8, world.rank, MPI_INFO_NULL, MPI_COMM_WORLD, &window), MPI_ERR_DISP));
}

TEST(WindowCreation, HonoursAnAlignmentBeyondAPage) {
  void* base = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate(8, 1, OwnedInfo{"mpi_minimum_memory_alignment", "1048576"}, MPI_COMM_WORLD, &base,
                   &window);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(base) % 1048576, 0);
  MPI_Win_free(&window);
}

}  // namespace
