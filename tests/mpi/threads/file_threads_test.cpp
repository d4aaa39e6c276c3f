// Several threads of each rank at one file, and at files of their own.
#include <algorithm>
#include <numeric>

#include "support/files.hpp"
#include "support/threads.hpp"

namespace {

Ints up_to(int end) {
  Ints values(end);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

TEST(FileThreads, GetEachPlaceOfAPointerOnce) {
  constexpr int count = 200;
  const ScratchFile file;
  MPI_File_set_atomicity(file, 1);
  in_threads([&](int thread) {
    for (int index = 0; index < count; ++index) {
      const int value = (world.rank * thread_count + thread) * count + index;
      MPI_File_write_shared(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    }
  });
  MPI_Barrier(MPI_COMM_WORLD);
  const int share = count * world.size;
  Ints all = blank(share * thread_count);
  in_threads([&](int thread) {
    for (int index = 0; index < share; ++index)
      MPI_File_read(file, &all[thread * share + index], 1, MPI_INT, MPI_STATUS_IGNORE);
  });
  std::ranges::sort(all);
  EXPECT_TRUE(same(all, up_to(share * thread_count)));
}

// The accesses are long enough to go to the background thread.
TEST(FileThreads, OverlapTheirIndependentAccesses) {
  constexpr int count = 32 * 1024;
  const ScratchFile file;
  in_threads([&](int thread) {
    const MPI_Offset place = MPI_Offset{world.rank * thread_count + thread} * count * MPI_Offset{sizeof(int)};
    for (int round = 0; round < 5; ++round) {
      Ints own = up_to(count);
      own.front() = thread + round;
      Ints back = blank(count);
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_File_iwrite_at(file, place, own.data(), count, MPI_INT, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      MPI_File_iread_at(file, place, back.data(), count, MPI_INT, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      EXPECT_TRUE(same(back, own));
    }
  });
}

TEST(FileThreads, AggregateOnTheirOwnFilesAtOnce) {
  OwnedComm comms[thread_count];
  for (OwnedComm& comm : comms) MPI_Comm_dup(MPI_COMM_WORLD, comm.out());
  in_threads([&](int thread) {
    constexpr int count = 20000;
    const ScratchFile file{MPI_MODE_RDWR, comms[thread]};
    file.hint("cb_buffer_size", "16384");
    file.view(world.rank * MPI_Aint{4}, MPI_INT, spaced_ints(world.size * MPI_Aint{4}));
    Ints own = up_to(count);
    for (int& value : own) value = value * world.size + world.rank;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_File_iwrite_all(file, own.data(), count, MPI_INT, &request);
    Ints back = blank(count);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_read_at_all(file, 0, back.data(), count, MPI_INT, MPI_STATUS_IGNORE);
    EXPECT_TRUE(same(back, own));
    EXPECT_TRUE(same(file.contents(), up_to(count * world.size)));
  });
}

}  // namespace
