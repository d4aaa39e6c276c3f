// Several threads of each rank at one window, one request or the tool interface.
#include <algorithm>
#include <chrono>

#include "support/support.hpp"
#include "support/threads.hpp"

namespace {

TEST(WindowThreads, LoseNoUpdateAndReadTheirOwnPuts) {
  constexpr int rounds = 20;
  constexpr int length = 10000;
  Ints memory(1 + thread_count * length);
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create(memory.data(), std::ssize(memory) * MPI_Aint{sizeof(int)}, sizeof(int), MPI_INFO_NULL,
                 MPI_COMM_WORLD, &window);
  MPI_Win_lock_all(0, window);
  in_threads([&](int thread) {
    const int one = 1;
    for (int round = 0; round < rounds; ++round) {
      const Ints out = pattern(round % 2 == 0 ? length : 3, thread, round);
      const int count = static_cast<int>(out.size());
      Ints in(count);
      int ticket = 0;
      MPI_Fetch_and_op(&one, &ticket, MPI_INT, world.right, 0, MPI_SUM, window);
      MPI_Put(out.data(), count, MPI_INT, world.right, 1 + thread * length, count, MPI_INT, window);
      MPI_Win_flush(world.right, window);
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Rget(in.data(), count, MPI_INT, world.right, 1 + thread * length, count, MPI_INT, window, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      EXPECT_TRUE(same(in, out));
    }
  });
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
  EXPECT_EQ(memory[0], thread_count * rounds);
}

TEST(WindowThreads, ExcludeOthersFromWindowsOfTheirOwn) {
  OwnedComm comms[thread_count];
  for (OwnedComm& comm : comms) MPI_Comm_dup(MPI_COMM_WORLD, comm.out());
  in_threads([&](int thread) {
    int* base = nullptr;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, comms[thread], &base, &window);
    *base = 0;
    MPI_Barrier(comms[thread]);
    int seen = 0;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Get(&seen, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_flush(0, window);
    std::this_thread::sleep_for(std::chrono::milliseconds{5});  // Long enough for an intruder to read too.
    ++seen;
    MPI_Put(&seen, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_unlock(0, window);
    MPI_Allreduce(MPI_IN_PLACE, &seen, 1, MPI_INT, MPI_MAX, comms[thread]);
    EXPECT_EQ(seen, world.size);
    MPI_Win_free(&window);
  });
}

TEST(PartitionThreads, EachFillAndAwaitTheirOwnPartition) {
  constexpr int length = 20000;
  Ints out(std::size_t{thread_count} * length);
  Ints in(out.size());
  MPI_Request requests[2];
  MPI_Psend_init(out.data(), thread_count, length, MPI_INT, world.right, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                 &requests[0]);
  MPI_Precv_init(in.data(), thread_count, length, MPI_INT, world.left, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                 &requests[1]);
  for (int round = 0; round < 5; ++round) {
    MPI_Startall(2, requests);
    in_threads([&](int thread) {
      const int first = thread * length;
      std::ranges::copy(pattern(length, thread, round), &out[first]);
      MPI_Pready(thread, requests[0]);
      for (int arrived = 0; arrived == 0;) MPI_Parrived(requests[1], thread, &arrived);
      EXPECT_TRUE(same(Ints(&in[first], &in[first] + length), pattern(length, thread, round)));
    });
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  for (MPI_Request& request : requests) MPI_Request_free(&request);
}

TEST(GeneralizedRequestThreads, WakeASleepingWaiterWhoseCallbackCallsMpi) {
  const auto query = [](void*, MPI_Status* status) {
    status->MPI_SOURCE = status->MPI_TAG = 1;
    return MPI_Status_set_elements(status, MPI_INT, 7);
  };
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Grequest_start(query, nullptr, nullptr, nullptr, &request);
  const std::jthread completer{[request] {
    std::this_thread::sleep_for(std::chrono::milliseconds{150});
    MPI_Grequest_complete(request);
  }};
  MPI_Status status;
  MPI_Wait(&request, &status);
  EXPECT_TRUE(describes(status, 1, 1, 7));
}

TEST(ToolThreads, EachCountAtLeastTheirOwnMessages) {
  in_threads([](int thread) {
    int number = 0;
    MPI_T_pvar_session session = MPI_T_PVAR_SESSION_NULL;
    MPI_T_pvar_handle handle = MPI_T_PVAR_HANDLE_NULL;
    MPI_T_init_thread(MPI_THREAD_MULTIPLE, &number);
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_get_index("btl_self_messages_sent", MPI_T_PVAR_CLASS_COUNTER, &number);
    MPI_T_pvar_handle_alloc(session, number, nullptr, &handle, &number);
    MPI_T_pvar_start(session, handle);
    for (int round = 0; round < 50; ++round)
      MPI_Sendrecv(&round, 1, MPI_INT, 0, thread, &number, 1, MPI_INT, 0, thread, MPI_COMM_SELF,
                   MPI_STATUS_IGNORE);
    unsigned long long sent = 0;
    MPI_T_pvar_read(session, handle, &sent);
    EXPECT_TRUE(sent >= 50 && sent <= 50ULL * thread_count);
    MPI_T_finalize();
  });
}

}  // namespace
