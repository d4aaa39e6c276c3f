// Communicators on different workers, and the hints that spread one over several.
#include <chrono>
#include <thread>

#include "support/support.hpp"
#include "support/threads.hpp"

namespace {

constexpr int long_length = 100000;

// Whether the job has several workers, even where its ranks are short of CPUs.
const Precondition several_workers{"SeveralWorkers.*",
                                   [] { return std::getenv("TESSERA_MCA_mpi_workers") != nullptr; }};

struct Duplicates {
  Duplicates() {
    for (OwnedComm& comm : comms) MPI_Comm_dup(MPI_COMM_WORLD, comm.out());
  }

  OwnedComm comms[thread_count];
};

// Rank 1 answers only once the long message has come while rank 0 waits for the answer on another
// communicator.
TEST(Workers, AWaitOnOneCommunicatorMovesTheMessagesOfAnother) {
  const Duplicates made;
  MPI_Datatype spaced = MPI_DATATYPE_NULL;  // With gaps, so that only the sender can move it.
  MPI_Type_vector(long_length / 2, 1, 2, MPI_INT, &spaced);
  MPI_Type_commit(&spaced);
  const Ints sent = pattern(long_length, 1);
  Ints received = blank(long_length);
  for (int index = 1; index < thread_count && world.size > 1; ++index) {
    if (world.rank == 0) {
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Isend(sent.data(), 1, spaced, 1, 0, made.comms[index], &request);
      MPI_Recv(nullptr, 0, MPI_INT, 1, 0, made.comms[0], MPI_STATUS_IGNORE);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (world.rank == 1) {
      // The longer pauses let the sender fall asleep first.
      std::this_thread::sleep_for(std::chrono::milliseconds{(index - 1) * (index - 1) * 40});
      MPI_Recv(received.data(), 1, spaced, 0, 0, made.comms[index], MPI_STATUS_IGNORE);
      MPI_Send(nullptr, 0, MPI_INT, 0, 0, made.comms[0]);
      EXPECT_EQ(received[long_length - 2], sent[long_length - 2]);
    }
  }
  MPI_Type_free(&spaced);
}

TEST(Workers, ATestOnOneCommunicatorAdvancesTheCollectivesOfAnother) {
  const Duplicates made;
  int sum = 1;
  MPI_Request collective = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, made.comms[1], &collective);
  if (world.rank == world.size - 1) {
    MPI_Wait(&collective, MPI_STATUS_IGNORE);
    for (int rank = 0; rank < world.rank; ++rank) MPI_Send(nullptr, 0, MPI_INT, rank, 0, made.comms[0]);
  } else {
    for (int found = 0; found == 0;) MPI_Iprobe(world.size - 1, 0, made.comms[0], &found, MPI_STATUS_IGNORE);
    MPI_Recv(nullptr, 0, MPI_INT, world.size - 1, 0, made.comms[0], MPI_STATUS_IGNORE);
    MPI_Wait(&collective, MPI_STATUS_IGNORE);
  }
  EXPECT_EQ(sum, world.size);
}

TEST(Workers, OneWaitTakesRequestsOfSeveralWhileOtherThreadsUseThem) {
  const Duplicates made;
  in_threads([&](int thread) {
    for (int round = 0; round < 300; ++round) {
      Ints received = blank(thread_count);
      std::vector<MPI_Request> requests;
      for (int index = 0; index < thread_count; ++index) {
        MPI_Irecv(&received[index], 1, MPI_INT, world.left, thread, made.comms[index],
                  &requests.emplace_back());
        MPI_Issend(&round, 1, MPI_INT, world.right, thread, made.comms[index], &requests.emplace_back());
      }
      MPI_Waitall(2 * thread_count, requests.data(), MPI_STATUSES_IGNORE);
      EXPECT_EQ(received, Ints(thread_count, round));
    }
  });
}

TEST(Workers, TheLastUseOfAFreedDatatypeAndCommunicatorMayEndInAnyThread) {
  const Duplicates made;
  in_threads([&](int thread) {
    for (int round = 0; round < 50; ++round) {
      MPI_Comm comm = MPI_COMM_NULL;
      MPI_Datatype pair = MPI_DATATYPE_NULL;
      MPI_Comm_dup(made.comms[thread], &comm);
      MPI_Type_contiguous(2, MPI_INT, &pair);
      MPI_Type_commit(&pair);
      const Ints sent = pattern(2, round);
      Ints received = blank(2);
      MPI_Request requests[2];
      MPI_Irecv(received.data(), 1, pair, world.left, 0, comm, &requests[0]);
      MPI_Issend(sent.data(), 1, pair, world.right, 0, comm, &requests[1]);
      MPI_Type_free(&pair);
      MPI_Comm_free(&comm);
      MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
      EXPECT_EQ(received, sent);
    }
  });
}

TEST(Workers, MessagesKeepTheirOrderWhereAWildcardIsRuledOut) {
  for (const char* assertion : {"mpi_assert_no_any_tag", "mpi_assert_no_any_source"}) {
    OwnedComm comm;
    MPI_Comm_dup_with_info(MPI_COMM_WORLD, OwnedInfo{assertion, "true"}, comm.out());
    const int source = std::string_view{assertion}.ends_with("tag") ? MPI_ANY_SOURCE : world.left;
    in_threads([&](int thread) {
      for (const int length : message_lengths) {
        Ints data = pattern(length, world.rank, thread);
        MPI_Status status;
        MPI_Sendrecv_replace(data.data(), length, MPI_INT, world.right, thread, source, thread, comm,
                             &status);
        EXPECT_TRUE(describes(status, world.left, thread, length));
        EXPECT_TRUE(same(data, pattern(length, world.left, thread)));
      }
    });
  }
}

TEST(Workers, DisconnectingWaitsForFreedRequestsOfEveryTag) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup_with_info(MPI_COMM_WORLD, OwnedInfo{"mpi_assert_no_any_tag", "true"}, &comm);
  const Ints sent = pattern(10 * long_length, 2);
  std::vector<Ints> received(thread_count, blank(10 * long_length));
  for (int tag = 0; tag < thread_count; ++tag) {
    MPI_Request requests[2];
    MPI_Irecv(received[tag].data(), 10 * long_length, MPI_INT, world.left, tag, comm, &requests[0]);
    MPI_Isend(sent.data(), 10 * long_length, MPI_INT, world.right, tag, comm, &requests[1]);
    for (MPI_Request& request : requests) MPI_Request_free(&request);
  }
  MPI_Comm_disconnect(&comm);
  for (const Ints& data : received) EXPECT_TRUE(same(data, sent));
}

TEST(SeveralWorkers, AWildcardThatWasRuledOutIsRefused) {
  OwnedComm comm;
  MPI_Comm_dup_with_info(MPI_COMM_WORLD, OwnedInfo{"mpi_assert_no_any_tag", "true"}, comm.out());
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  int found = 0;
  EXPECT_TRUE(refused(MPI_Iprobe(0, MPI_ANY_TAG, comm, &found, MPI_STATUS_IGNORE), MPI_ERR_TAG,
                      "mpi_assert_no_any_tag"));
}

TEST(SeveralWorkers, TheErrorOfASpreadMessageGoesToItsCommunicatorsHandler) {
  OwnedComm comm;
  MPI_Comm_dup_with_info(MPI_COMM_WORLD, OwnedInfo{"mpi_assert_no_any_tag", "true"}, comm.out());
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  for (int tag = 0; tag < 4; ++tag) {
    Ints data = blank(3);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&data[2], 1, MPI_INT, world.left, tag, comm, &request);
    MPI_Send(data.data(), 2, MPI_INT, world.right, tag, comm);
    EXPECT_TRUE(refused(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE));
  }
}

}  // namespace
