// Several threads of each rank in the library at once.
#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <thread>

#include "support/support.hpp"
#include "support/threads.hpp"

namespace {

// Gives each thread a communicator of its own.
void in_threads_apart(const std::function<void(int thread, MPI_Comm comm)>& work) {
  OwnedComm comms[thread_count];
  for (OwnedComm& comm : comms) MPI_Comm_dup(MPI_COMM_WORLD, comm.out());
  in_threads([&](int thread) { work(thread, comms[thread]); });
}

void expect_sum(MPI_Comm comm, int term) {
  int sum = 0;
  MPI_Allreduce(&term, &sum, 1, MPI_INT, MPI_SUM, comm);
  EXPECT_EQ(sum, term * Ring{comm}.size);
}

TEST(Threads, KnowTheirLevelAndWhichIsTheMainOne) {
  int level = 0;
  int is_main = 0;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main);
  EXPECT_TRUE(level == MPI_THREAD_MULTIPLE && is_main == 1);
  std::thread{[&] { MPI_Is_thread_main(&is_main); }}.join();
  EXPECT_EQ(is_main, 0);
}

TEST(Threads, ExchangeEveryLengthOnOneCommunicator) {
  in_threads([](int thread) {
    for (int round = 0; round < 5; ++round) {
      for (const int length : message_lengths) {
        Ints data = pattern(length, world.rank, thread);
        MPI_Sendrecv_replace(data.data(), length, MPI_INT, world.right, thread, MPI_ANY_SOURCE, thread,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        EXPECT_TRUE(same(data, pattern(length, world.left, thread)));
      }
    }
  });
}

TEST(Threads, ThatSleepInAReceiveAreWokenByAnotherOfTheirRank) {
  in_threads([](int thread) {
    int value = thread;
    if (thread > 0) MPI_Recv(&value, 1, MPI_INT, 0, thread, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    EXPECT_EQ(value++, thread);
    if (thread == 0) std::this_thread::sleep_for(std::chrono::milliseconds{150});
    if (value < thread_count) MPI_Ssend(&value, 1, MPI_INT, 0, value, MPI_COMM_SELF);
  });
}

TEST(Threads, ThatSleepInAWaitAreWokenByACancel) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
  std::thread canceller{[copy = request]() mutable {
    std::this_thread::sleep_for(std::chrono::milliseconds{150});
    MPI_Cancel(&copy);
  }};
  MPI_Status status;
  MPI_Wait(&request, &status);
  canceller.join();
  int cancelled = 0;
  MPI_Test_cancelled(&status, &cancelled);
  EXPECT_EQ(cancelled, 1);
}

TEST(Threads, ShareMessagesThroughMatchedProbes) {
  constexpr int each = 30;
  std::atomic<int> seen[each * thread_count] = {};
  std::thread sender{[] {
    for (int tag = 0; tag < each * thread_count; ++tag)
      MPI_Send(pattern(200 * tag, tag).data(), 200 * tag, MPI_INT, world.right, tag, MPI_COMM_WORLD);
  }};
  in_threads([&](int) {
    for (int round = 0; round < each; ++round) {
      MPI_Message message = MPI_MESSAGE_NULL;
      MPI_Status status;
      MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &message, &status);
      const int tag = status.MPI_TAG;
      Ints data = blank(200 * tag);
      MPI_Mrecv(data.data(), 200 * tag, MPI_INT, &message, MPI_STATUS_IGNORE);
      EXPECT_TRUE(same(data, pattern(200 * tag, tag)));
      EXPECT_EQ(seen[tag]++, 0);
    }
  });
  sender.join();
}

TEST(Threads, RunCollectivesAndMakeCommunicatorsAtOnce) {
  in_threads_apart([](int thread, MPI_Comm comm) {
    for (int round = 0; round < 10; ++round) {
      OwnedComm half;
      OwnedComm twin;
      MPI_Comm_split(comm, (world.rank + thread) % 2, 0, half.out());
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Comm_idup(half, twin.out(), &request);
      expect_sum(comm, thread);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      expect_sum(twin, thread + round);
      Ints data = pattern(30000, world.rank, thread);
      MPI_Bcast(data.data(), 30000, MPI_INT, round % world.size, comm);
      EXPECT_TRUE(same(data, pattern(30000, round % world.size, thread)));
    }
  });
}

TEST(Threads, MakeCommunicatorsOfOneGroupUnderDifferentTags) {
  MPI_Group everyone = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &everyone);
  in_threads([&](int thread) {
    for (int round = 0; round < 10; ++round) {
      OwnedComm made;
      MPI_Comm_create_group(MPI_COMM_WORLD, everyone, thread, made.out());
      expect_sum(made, thread);
    }
  });
  MPI_Group_free(&everyone);
}

std::atomic<int> operator_calls = 0;

// Returns only when another thread has finished an exchange, which it cannot if the library is locked
// meanwhile or advances no other request.
void add_after_exchange(void* terms, void* sums, int* count, MPI_Datatype* type) {
  const int tag = ++operator_calls;
  std::future<int> exchange = std::async(std::launch::async, [tag] {
    int received = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isendrecv(&tag, 1, MPI_INT, 0, tag, &received, 1, MPI_INT, 0, tag, MPI_COMM_SELF, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return received;
  });
  ASSERT_EQ(exchange.wait_for(std::chrono::seconds{20}), std::future_status::ready);
  EXPECT_EQ(exchange.get(), tag);
  MPI_Reduce_local(terms, sums, *count, *type, MPI_SUM);
}

TEST(Threads, GoOnWhileAnothersOperatorRuns) {
  MPI_Op add = MPI_OP_NULL;
  MPI_Op_create(add_after_exchange, 1, &add);
  in_threads_apart([&](int thread, MPI_Comm comm) {
    int sum = 1;
    MPI_Reduce_local(&thread, &sum, 1, MPI_INT, add);
    EXPECT_EQ(sum, thread + 1);
    MPI_Allreduce(&thread, &sum, 1, MPI_INT, add, comm);
    EXPECT_EQ(sum, thread * world.size);

    // Rank 0 is late, so that the others run the operator inside a wait.
    if (world.rank == 0) std::this_thread::sleep_for(std::chrono::milliseconds{20});
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(&world.rank, &sum, 1, MPI_INT, add, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_EQ(sum, world.size * (world.size - 1) / 2);
  });
  MPI_Op_free(&add);
}

// Only between the first start and the last is the first message taken while the last still waits.
TEST(Threads, GetTurnsWithinAnothersLongStartall) {
  constexpr int first_tag = 1;
  constexpr int last_tag = 2;
  constexpr int most_rounds = 5000;
  std::vector<MPI_Request> receives(20'000);
  for (MPI_Request& receive : receives) {
    const bool is_first = &receive == &receives.front();
    const int source = is_first || &receive == &receives.back() ? 0 : MPI_PROC_NULL;
    MPI_Recv_init(nullptr, 0, MPI_INT, source, is_first ? first_tag : last_tag, MPI_COMM_SELF, &receive);
  }

  std::atomic<bool> has_had_turn = false;
  std::jthread prober{[&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      // Where the threads share a CPU, only waking up gets it in the midst of the other's call.
      std::this_thread::sleep_for(std::chrono::microseconds{100});
      int found = 0;
      MPI_Status oldest;
      MPI_Iprobe(0, MPI_ANY_TAG, MPI_COMM_SELF, &found, &oldest);
      if (found != 0 && oldest.MPI_TAG == last_tag) has_had_turn = true;
    }
  }};
  for (int round = 0; round < most_rounds && !has_had_turn; ++round) {
    for (const int tag : {first_tag, last_tag}) MPI_Send(nullptr, 0, MPI_INT, 0, tag, MPI_COMM_SELF);
    MPI_Probe(0, last_tag, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Startall(static_cast<int>(receives.size()), receives.data());
    MPI_Waitall(static_cast<int>(receives.size()), receives.data(), MPI_STATUSES_IGNORE);
  }
  EXPECT_TRUE(has_had_turn);
  for (MPI_Request& receive : receives) MPI_Request_free(&receive);
}

TEST(Threads, OpenAndCloseSessionsOfTheirOwn) {
  in_threads([](int thread) {
    for (int round = 0; round < 5; ++round) {
      MPI_Session session = MPI_SESSION_NULL;
      MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
      MPI_Group group = MPI_GROUP_NULL;
      MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
      MPI_Comm comm = MPI_COMM_NULL;
      MPI_Comm_create_from_group(group, std::to_string(thread).c_str(), MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL,
                                 &comm);
      expect_sum(comm, thread);
      MPI_Comm_free(&comm);
      MPI_Group_free(&group);
      MPI_Session_finalize(&session);
    }
  });
}

}  // namespace
