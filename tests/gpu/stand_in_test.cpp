// What only the stand-in can show: which ways the data takes, and what happens if the driver fails.
#include <climits>

#include "gpu_test.hpp"
#include "stand_in/controls.hpp"
#include "support/files.hpp"

// Linking to it would load the driver before MPI starts.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name.
#define CONTROL(name) reinterpret_cast<decltype(name)*>(gpu::find_function(#name))

namespace {

const Precondition two_ranks{"*StandIn*", [] { return world.size > 1; }};

class StandIn : public GpuTest {};
// Each of these makes the library give up one way of moving data for the rest of the job.
class OptInStandIn : public GpuTest {};
// These need the stand-in for a network card.
class OptInStandInCard : public GpuTest {};

// Counts a function's calls from now on.
class Calls {
 public:
  explicit Calls(const char* function) : function_{function}, before_{CONTROL(stand_in_calls)(function)} {}
  long operator()() const { return CONTROL(stand_in_calls)(function_) - before_; }

 private:
  const char* function_;
  long before_;
};

// While it lives, a function fails on one rank.
class Failing {
 public:
  Failing(int rank, const char* function, int skipped = 0) : function_{function} {
    if (rank == world.rank) CONTROL(stand_in_fail)(function, skipped, INT_MAX);
  }
  ~Failing() { CONTROL(stand_in_fail)(function_, 0, 0); }
  Failing(const Failing&) = delete;
  Failing& operator=(const Failing&) = delete;

 private:
  const char* function_;
  ErrorsReturn errors_;
};

testing::AssertionResult names(int code, const std::string& function) {
  return refused(code, MPI_ERR_BUFFER,
                 function + " failed with CUDA_ERROR_ILLEGAL_ADDRESS (an address was not valid)");
}

TEST_F(StandIn, ALongMessageWithinAHostIsOneCopyAndMapsOnce) {
  const Storage from = on_device(blank(long_length));
  const Storage to = on_device(blank(long_length));
  const Calls opened{"cuIpcOpenMemHandle_v2"};
  for (int round = 0; round < 5; ++round) EXPECT_TRUE(passes_round(from, to, round));
  const Calls copies{"cuMemcpyAsync"};
  for (int round = 0; round < 10; ++round) EXPECT_TRUE(passes_round(from, to, round));
  EXPECT_EQ(opened(), 1);
  EXPECT_LE(copies(), 10 + 1);  // One offer in 64 has a sample.
}

// The job allows 8 MiB of each.
TEST_F(StandIn, MappingsAndPinnedMemoryAreBounded) {
  std::vector<Storage> sources;
  const Storage to = on_device(blank(long_length));
  for (int round = 0; round < 20; ++round)
    EXPECT_TRUE(passes_round(sources.emplace_back(on_device(blank(long_length))), to, round));
  EXPECT_GE(CONTROL(stand_in_open_mappings)(), 2);
  EXPECT_LE(CONTROL(stand_in_open_mappings)(), 1 + (8 << 20) / (long_length * sizeof(int)));

  for (const int length : {1 << 21, 1 << 20, 1 << 22, 1 << 19}) {
    const Storage ones = on_device(Ints(length, 1));
    MPI_Allreduce(MPI_IN_PLACE, ones.data(), length, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    EXPECT_TRUE(holds(ones, Ints(length, world.size)));
    EXPECT_LE(CONTROL(stand_in_pinned_bytes)(), 8 << 20);
  }
}

TEST_F(StandIn, MemoryWithoutIpcGoesThroughBlocksThatStayPinned) {
  for (const Kind kind : {Kind::pooled, Kind::managed}) {
    EXPECT_TRUE(passes_round(long_length, 0, kind));
    const Calls shared{"cuIpcGetMemHandle"};
    const Calls pinned{"cuMemHostRegister_v2"};
    for (int round = 1; round < 10; ++round) EXPECT_TRUE(passes_round(long_length, round, kind));
    EXPECT_EQ(shared(), 0);
    EXPECT_LE(pinned(), 2);  // The two directions may not have overlapped the first time.
  }
}

TEST_F(StandIn, AStridedTypeTakesFewCopies) {
  constexpr int length = 10'000;
  MPI_Datatype type = strided_ints(length, 3);
  const Storage from = on_device(spaced(pattern(length, world.rank), 3));
  const Storage to = on_device(blank(4 * length));
  const Calls plain{"cuMemcpyAsync"};
  const Calls strided{"cuMemcpy2DAsync_v2"};
  MPI_Sendrecv(from.data(), 1, type, world.right, 0, to.data(), 1, type, world.left, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  EXPECT_TRUE(holds(to, spaced(pattern(length, world.left), 3)));
  EXPECT_GE(strided(), 2);
  EXPECT_LE(plain() + strided(), 10);
  MPI_Type_free(&type);
}

TEST_F(StandIn, AnAssertionOfHostMemorySparesTheQueries) {
  for (const auto& [kinds, asks] :
       {std::pair{"system", false}, {"mpi,cuda:host", false}, {"cuda:device", true}}) {
    OwnedComm communicator;
    MPI_Comm_dup_with_info(MPI_COMM_WORLD, OwnedInfo{"mpi_assert_memory_alloc_kinds", kinds},
                           communicator.out());
    const Calls queries{"cuPointerGetAttributes"};
    EXPECT_TRUE(passes_round({Kind::host, blank(1)}, {Kind::host, blank(1)}, 0, communicator));
    int value = 0;
    MPI_Bcast(&value, 1, MPI_INT, 0, communicator);
    EXPECT_EQ(queries() > 0, asks) << kinds;
  }
}

TEST_F(StandIn, MessagesMoveWhileTheProgramCapturesAGraph) {
  CONTROL(stand_in_capture)(true);
  for (const int length : {1, long_length}) EXPECT_TRUE(passes_round(length, 0));
  CONTROL(stand_in_capture)(false);
}

TEST_F(StandIn, AResetEndsMappingsAndPinsWhichAreThenMadeAgain) {
  const auto sum_ones = [](int length) {
    const Storage ones = on_device(Ints(length, 1));
    MPI_Allreduce(MPI_IN_PLACE, ones.data(), length, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  };
  EXPECT_TRUE(passes_round(long_length, 0));
  sum_ones(1 << 21);  // That is all the pinned memory that the job allows.
  gpu::cuda("cuDevicePrimaryCtxReset_v2", world.rank % 2);
  gpu::use_device(world.rank);

  const Calls closed{"cuIpcCloseMemHandle"};
  EXPECT_TRUE(passes_round(long_length, 1));
  EXPECT_EQ(closed(), 0);
  sum_ones(1 << 20);
  EXPECT_GE(CONTROL(stand_in_pinned_bytes)(), 4 << 20);
}

TEST_F(StandIn, AShortSendThatFailsSendsNothing) {
  for (const char* function : {"cuPointerGetAttributes", "cuMemcpyAsync", "cuEventRecord", "cuEventQuery"}) {
    for (const int length : {1, 4000}) {
      const Storage from = on_device(blank(length));
      if (world.rank == 0) {
        const Failing failing{0, function};
        EXPECT_TRUE(names(MPI_Send(from.data(), length, MPI_INT, world.right, 0, MPI_COMM_WORLD), function));
      }
      EXPECT_TRUE(passes_round(length, 1));
    }
  }
}

TEST_F(StandIn, ALongSendThatFailsMidwayFailsItsReceive) {
  for (const Kind kind : {Kind::host, Kind::pooled}) {
    const Storage buffer{world.rank == 0 ? Kind::pooled : kind, blank(long_length)};
    {
      const Failing failing{0, "cuMemcpyAsync", 3};
      if (world.rank == 0) {
        EXPECT_TRUE(
            names(MPI_Send(buffer.data(), long_length, MPI_INT, 1, 0, MPI_COMM_WORLD), "cuMemcpyAsync"));
      } else if (world.rank == 1) {
        EXPECT_TRUE(
            refused(MPI_Recv(buffer.data(), long_length, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE),
                    MPI_ERR_BUFFER, "rank 0 could not read the message"));
      }
    }
    EXPECT_TRUE(passes_round(long_length, 1, Kind::pooled));
  }
}

TEST_F(StandIn, AReceiveThatFailsTellsWhyAndSparesItsSender) {
  for (const char* function : {"cuMemcpyAsync", "cuEventQuery"}) {
    for (const int length : {1, 4000, long_length}) {
      const Storage buffer{world.rank == 0 ? Kind::host : Kind::device, blank(length)};
      {
        const Failing failing{1, function};
        if (world.rank == 0) {
          EXPECT_EQ(MPI_Send(buffer.data(), length, MPI_INT, 1, 0, MPI_COMM_WORLD), MPI_SUCCESS);
        } else if (world.rank == 1) {
          EXPECT_TRUE(names(MPI_Recv(buffer.data(), length, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE),
                            function));
        }
      }
      EXPECT_TRUE(passes_round(length, 1));
    }
  }
}

TEST_F(StandIn, ACollectiveWhoseResultCannotBeStoredFails) {
  const Storage result = on_device(blank(1));
  const Failing failing{world.rank, "cuMemcpyAsync"};
  EXPECT_TRUE(
      names(MPI_Allreduce(&world.rank, result.data(), 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD), "cuMemcpyAsync"));
  MPI_Request request = MPI_REQUEST_NULL;
  const int started =
      MPI_Iallreduce(&world.rank, result.data(), 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
  EXPECT_TRUE(
      names(started != MPI_SUCCESS ? started : MPI_Wait(&request, MPI_STATUS_IGNORE), "cuMemcpyAsync"));
}

TEST_F(StandIn, AFailureAtTheTargetReachesTheOrigin) {
  const Storage memory = on_device(blank(long_length));
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create(memory.data(), static_cast<MPI_Aint>(memory.size()), sizeof(int), MPI_INFO_NULL,
                 MPI_COMM_WORLD, &window);
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  for (const bool puts : {true, false}) {
    for (const int length : {1, 10'000, long_length}) {
      Ints values = pattern(length, 0);
      const Failing failing{1, "cuMemcpyAsync"};
      MPI_Barrier(MPI_COMM_WORLD);
      if (world.rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
        if (puts) MPI_Put(values.data(), length, MPI_INT, 1, 0, length, MPI_INT, window);
        if (!puts) MPI_Get(values.data(), length, MPI_INT, 1, 0, length, MPI_INT, window);
        EXPECT_TRUE(refused(MPI_Win_unlock(1, window), MPI_ERR_BUFFER, "an earlier operation on rank 1"));
      }
      MPI_Barrier(MPI_COMM_WORLD);
    }
  }
  MPI_Win_free(&window);
}

TEST_F(StandIn, AFileAccessThatFailsTellsWhy) {
  const ScratchFile file;
  file.return_errors();
  const Storage data = on_device(blank(long_length));
  const Failing failing{0, "cuMemcpyAsync"};
  const MPI_Offset place = world.rank * static_cast<MPI_Offset>(data.size());
  EXPECT_TRUE(names(MPI_File_write_at_all(file, place, data.data(), long_length, MPI_INT, MPI_STATUS_IGNORE),
                    "cuMemcpyAsync"));
}

TEST_F(OptInStandIn, AMappingThatShowsOtherMemoryIsNotUsed) {
  CONTROL(stand_in_corrupt)("cuIpcOpenMemHandle_v2");
  const Calls opened{"cuIpcOpenMemHandle_v2"};
  for (int round = 0; round < 3; ++round) EXPECT_TRUE(passes_round(long_length, round));
  EXPECT_EQ(opened(), 1);
}

TEST_F(OptInStandIn, StridedCopiesThatMoveNothingAreNotUsed) {
  CONTROL(stand_in_corrupt)("cuMemcpy2DAsync_v2");
  MPI_Datatype type = strided_ints(100);
  Ints packed = blank(100);
  int position = 0;
  MPI_Pack(on_device(spaced(pattern(100, 0))).data(), 1, type, packed.data(), 400, &position, MPI_COMM_WORLD);
  EXPECT_TRUE(same(packed, pattern(100, 0)));
  MPI_Type_free(&type);
}

TEST_F(OptInStandIn, DataMovesEvenIfNothingCanBePinned) {
  const Failing failing{world.rank, "cuMemHostRegister_v2"};
  const Storage ones = on_device(Ints(long_length, 1));
  MPI_Allreduce(MPI_IN_PLACE, ones.data(), long_length, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  EXPECT_TRUE(holds(ones, Ints(long_length, world.size)));
}

TEST_F(OptInStandInCard, TakesDeviceMemoryWithNoCopyOrElseFramesDo) {
  const bool works = std::string_view{std::getenv("TESSERA_MCA_btl_card_device_memory")} == "works";
  const Storage from = on_device(blank(long_length));
  const Storage to = on_device(blank(long_length));
  const Storage on_host{Kind::host, blank(long_length)};
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(passes_round(from, to, round));
    EXPECT_TRUE(passes_round(from, on_host, round));
  }
  const Calls copies{"cuMemcpyAsync"};
  EXPECT_TRUE(passes_round(from, to, 2));
  EXPECT_TRUE(passes_round(on_host, to, 3));
  EXPECT_TRUE(passes_round(from, on_host, 4));
  EXPECT_EQ(copies() == 0, works);
  const Calls for_pool{"cuMemcpyAsync"};
  EXPECT_TRUE(passes_round(long_length, 5, Kind::pooled));
  EXPECT_GE(for_pool(), 2);
  for (int round = 0; round < 4; ++round) EXPECT_TRUE(passes_round(long_length + round * 1000, round));
}

}  // namespace
