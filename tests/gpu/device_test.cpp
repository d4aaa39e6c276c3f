// What holds on any driver. The random programs cover messages, collectives and windows.
#include <mpi-ext.h>

#include <algorithm>
#include <thread>

#include "gpu_test.hpp"
#include "support/files.hpp"

namespace {

class Devices : public GpuTest {};

constexpr Kind all_kinds[] = {Kind::host, Kind::pinned, Kind::device, Kind::managed, Kind::pooled};

TEST_F(Devices, AreFoundByEveryQuery) {
  int is_supported = 0;
  MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &is_supported);
  EXPECT_EQ(is_supported, 1);
  MPIX_GPU_query_support(MPIX_GPU_SUPPORT_HIP, &is_supported);
  EXPECT_EQ(is_supported, 0);
  EXPECT_EQ(MPIX_Query_cuda_support(), 1);
  EXPECT_EQ(MPIX_Query_rocm_support() + MPIX_Query_hip_support() + MPIX_Query_ze_support(), 0);

  MPI_Session session = MPI_SESSION_NULL;
  MPI_Info info = MPI_INFO_NULL;
  MPI_Session_init(OwnedInfo{"mpi_memory_alloc_kinds", "rocm,cuda:managed,cuda:other"}, MPI_ERRORS_ARE_FATAL,
                   &session);
  MPI_Session_get_info(session, &info);
  EXPECT_EQ(take_value(info, "mpi_memory_alloc_kinds"), "mpi,system,cuda,cuda:managed");
  MPI_Session_finalize(&session);
}

TEST_F(Devices, MessagesPassBetweenAllKindsOfMemory) {
  for (const Kind from : all_kinds)
    for (const Kind to : all_kinds)
      for (const int length : {1, 3000, long_length})
        EXPECT_TRUE(passes_round({from, blank(length)}, {to, blank(length)}, length));
}

TEST_F(Devices, AnAddressThatIsUsedAgainHasItsNewData) {
  for (int round = 0; round < 8; ++round) EXPECT_TRUE(passes_round(long_length + round % 3 * 5000, round));
}

TEST_F(Devices, ATruncatedMessageStaysWithinItsBuffer) {
  const ErrorsReturn errors;
  for (const int length : {10, 10'000, long_length}) {
    const Storage from = on_device(pattern(length, world.rank));
    const Storage to = on_device(blank(length));
    EXPECT_TRUE(refused(MPI_Sendrecv(from.data(), length, MPI_INT, world.right, 0, to.data(), length / 2,
                                     MPI_INT, world.left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE),
                        MPI_ERR_TRUNCATE));
    Ints wanted = pattern(length, world.left);
    std::fill(wanted.begin() + length / 2, wanted.end(), untouched);
    EXPECT_TRUE(holds(to, wanted));
  }
}

TEST_F(Devices, ACountBeyondTheAllocationIsAnError) {
  const ErrorsReturn errors;
  // A multiple of any unit in which a driver allocates.
  constexpr int length = 1 << 20;
  const Storage from = on_device(blank(length));
  Ints packed(2 * length);
  int position = 0;
  EXPECT_TRUE(refused(MPI_Pack(from.data(), 2 * length, MPI_INT, packed.data(), 2 * length * sizeof(int),
                               &position, MPI_COMM_WORLD),
                      MPI_ERR_BUFFER, "beyond its allocation"));
}

TEST_F(Devices, ATypeOfAddressesMayJoinBothKinds) {
  constexpr int part = 40'000;
  for (const bool host_is_first : {true, false}) {
    const Storage parts[] = {{host_is_first ? Kind::host : Kind::device, pattern(part, 0)},
                             {Kind::device, pattern(part, 1)},
                             {Kind::host, pattern(part, 2)}};
    MPI_Aint addresses[3];
    for (int index = 0; index < 3; ++index) MPI_Get_address(parts[index].data(), &addresses[index]);
    MPI_Datatype joined = MPI_DATATYPE_NULL;
    MPI_Type_create_hindexed_block(3, part, addresses, MPI_INT, &joined);
    MPI_Type_commit(&joined);
    Ints whole = blank(3 * part);
    MPI_Sendrecv(MPI_BOTTOM, 1, joined, world.right, 0, whole.data(), 3 * part, MPI_INT, world.left, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    std::rotate(whole.begin(), whole.begin() + part, whole.end());
    const Storage rotated = on_device(whole);
    MPI_Sendrecv(rotated.data(), 3 * part, MPI_INT, world.right, 0, MPI_BOTTOM, 1, joined, world.left, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int index = 0; index < 3; ++index) EXPECT_TRUE(holds(parts[index], pattern(part, (index + 1) % 3)));
    MPI_Type_free(&joined);
  }
}

TEST_F(Devices, PackingTakesThemOnEitherSide) {
  constexpr int length = 1000;
  constexpr int bytes = length * sizeof(int);
  MPI_Datatype type = strided_ints(length);
  for (const Kind typed : {Kind::host, Kind::device}) {
    for (const Kind kind : {Kind::host, Kind::device}) {
      const Storage from{typed, spaced(pattern(length, 1))};
      const Storage packed{kind, blank(length)};
      int position = 0;
      MPI_Pack(from.data(), 1, type, packed.data(), bytes, &position, MPI_COMM_WORLD);
      EXPECT_EQ(std::exchange(position, 0), bytes);
      EXPECT_TRUE(holds(packed, pattern(length, 1)));
      const Storage to{typed, blank(2 * length)};
      MPI_Unpack(packed.data(), bytes, &position, to.data(), 1, type, MPI_COMM_WORLD);
      EXPECT_EQ(position, bytes);
      EXPECT_TRUE(holds(to, from.read<int>()));

      MPI_Aint place = 0;
      MPI_Pack_external("external32", from.data(), 1, type, packed.data(), bytes, &place);
      EXPECT_EQ(std::exchange(place, 0), bytes);
      EXPECT_EQ(packed.read<unsigned>().back(), __builtin_bswap32(pattern(length, 1).back()));
      const Storage again{typed, blank(2 * length)};
      MPI_Unpack_external("external32", packed.data(), bytes, &place, again.data(), 1, type);
      EXPECT_TRUE(holds(again, from.read<int>()));
    }
  }
  MPI_Type_free(&type);
}

TEST_F(Devices, ALocalReductionTakesThemOnEitherSide) {
  for (const Kind in : {Kind::host, Kind::device}) {
    for (const Kind inout : {Kind::host, Kind::device}) {
      const Storage sum{inout, Ints{10, 20, 30}};
      MPI_Reduce_local(Storage{in, Ints{1, 2, 3}}.data(), sum.data(), 2, MPI_INT, MPI_SUM);
      EXPECT_TRUE(holds(sum, {11, 22, 30}));
    }
  }
}

TEST_F(Devices, BlocksOfMissingNeighboursStayAsTheyAre) {
  OwnedComm line;
  const int is_periodic = 0;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &world.size, &is_periodic, 0, line.out());
  const Storage from = on_device({10 * world.rank, 10 * world.rank + 1});
  const Storage to = on_device(blank(2));
  MPI_Neighbor_alltoall(from.data(), 1, MPI_INT, to.data(), 1, MPI_INT, line);
  const bool has_left = world.rank > 0;
  const bool has_right = world.rank + 1 < world.size;
  EXPECT_TRUE(
      holds(to, {has_left ? 10 * world.left + 1 : untouched, has_right ? 10 * world.right : untouched}));

  const int counts[] = {1, 1};
  const int places[] = {2, 0};
  const Storage gathered = on_device(blank(3));
  MPI_Neighbor_allgatherv(from.data(), 1, MPI_INT, gathered.data(), counts, places, MPI_INT, line);
  EXPECT_TRUE(holds(gathered, {has_right ? 10 * world.right : untouched, untouched,
                               has_left ? 10 * world.left : untouched}));
}

TEST_F(Devices, FilesTakeThemInEveryWay) {
  constexpr int length = 100'000;
  MPI_Datatype type = strided_ints(length);
  // Interleaved, so that collective accesses aggregate.
  MPI_Datatype slot = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(MPI_INT, 0, world.size * MPI_Aint{sizeof(int)}, &slot);
  MPI_Type_commit(&slot);
  for (const char* representation : {"native", "external32"}) {
    const ScratchFile file;
    MPI_File_set_view(file, world.rank * MPI_Offset{sizeof(int)}, MPI_INT, slot, representation,
                      MPI_INFO_NULL);
    const Ints values = pattern(length, world.rank);
    MPI_File_write_at_all(file, 0, on_device(spaced(values)).data(), 1, type, MPI_STATUS_IGNORE);

    Ints on_host = blank(length);
    MPI_File_read_at(file, 0, on_host.data(), length, MPI_INT, MPI_STATUS_IGNORE);
    EXPECT_TRUE(same(on_host, values));
    const Storage together = on_device(blank(2 * length));
    MPI_File_read_at_all(file, 0, together.data(), 1, type, MPI_STATUS_IGNORE);
    EXPECT_TRUE(holds(together, spaced(values)));

    // The file ends before the buffer does.
    const Storage alone = on_device(blank(length));
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_File_iread_at(file, 1, alone.data(), length, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    Ints rest{values.begin() + 1, values.end()};
    rest.push_back(untouched);
    EXPECT_TRUE(holds(alone, rest));
  }
  MPI_Type_free(&slot);
  MPI_Type_free(&type);
}

TEST_F(Devices, ThreadsWithNoContextMoveThemAtOnce) {
  int level = 0;
  MPI_Query_thread(&level);
  ASSERT_EQ(level, MPI_THREAD_MULTIPLE);
  struct Lane {
    OwnedComm communicator;
    Storage from = on_device(pattern(long_length, world.rank));
    Storage to = on_device(blank(long_length));
  } lanes[3];
  for (Lane& lane : lanes) MPI_Comm_dup(MPI_COMM_WORLD, lane.communicator.out());
  std::vector<std::jthread> threads;
  for (Lane& lane : lanes) {
    threads.emplace_back([&lane] {
      for (const int length : {1, 5000, long_length / 2, long_length}) {
        MPI_Allreduce(lane.from.data(), lane.to.data(), length, MPI_INT, MPI_MAX, lane.communicator);
        MPI_Sendrecv(lane.from.data(), length, MPI_INT, world.right, 0, lane.to.data(), length, MPI_INT,
                     world.left, 0, lane.communicator, MPI_STATUS_IGNORE);
      }
      void* context = &lane;
      gpu::cuda("cuCtxGetCurrent", &context);
      EXPECT_EQ(context, nullptr);
    });
  }
  threads.clear();
  for (const Lane& lane : lanes) EXPECT_TRUE(holds(lane.to, pattern(long_length, world.left)));
}

TEST_F(Devices, WorkAgainAfterAReset) {
  EXPECT_TRUE(passes_round(5000, 1));
  int count = 0;
  gpu::cuda("cuDeviceGetCount", &count);
  gpu::cuda("cuDevicePrimaryCtxReset_v2", world.rank % count);
  gpu::use_device(world.rank);
  for (const int length : {5000, long_length}) EXPECT_TRUE(passes_round(length, 2));
}

}  // namespace
