// The completion calls, and the buffers of buffered sends.
#include <functional>

#include "support/support.hpp"

namespace {

// Receives of one int with the tags 0 and 2, around a null request.
class Completion : public testing::Test {
 protected:
  void SetUp() override { post(); }

  void post() {
    for (const int tag : {0, 2}) MPI_Irecv(&values[tag], 1, MPI_INT, world.left, tag, comm, &requests[tag]);
    for (MPI_Status& status : statuses) status.MPI_ERROR = untouched;
  }

  // On return, and not before all ranks have called it, the receive is complete.
  void satisfy(int tag, int length = 1) {
    MPI_Barrier(comm);
    MPI_Send(pattern(length, world.rank).data(), length, MPI_INT, world.right, tag, comm);
    MPI_Sendrecv(nullptr, 0, MPI_INT, world.right, 9, nullptr, 0, MPI_INT, world.left, 9, comm,
                 MPI_STATUS_IGNORE);
    for (int done = 0; done == 0;) {
      if (MPI_Request_get_status(requests[tag], &done, MPI_STATUS_IGNORE) != MPI_SUCCESS) break;
    }
  }

  bool all_null() const { return requests[0] == MPI_REQUEST_NULL && requests[2] == MPI_REQUEST_NULL; }

  int values[3] = {};
  MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  MPI_Status statuses[3] = {};
  int indices[3] = {};
  int index = untouched;
  int count = untouched;
  int flag = untouched;
};

TEST_F(Completion, OfAnyTakesOneAtATimeAndThenFindsNone) {
  MPI_Testany(3, requests, &index, &flag, statuses);
  EXPECT_TRUE(flag == 0 && index == MPI_UNDEFINED);
  satisfy(2);
  MPI_Request_get_status_any(3, requests, &index, &flag, statuses);
  EXPECT_TRUE(flag == 1 && index == 2 && requests[2] != MPI_REQUEST_NULL);
  MPI_Waitany(3, requests, &index, statuses);
  EXPECT_TRUE(index == 2 && requests[2] == MPI_REQUEST_NULL);
  EXPECT_TRUE(describes(statuses[0], world.left, 2, 1));
  satisfy(0);
  MPI_Testany(3, requests, &index, &flag, statuses);
  EXPECT_TRUE(flag == 1 && index == 0 && all_null());
  EXPECT_EQ(statuses[0].MPI_ERROR, untouched);

  MPI_Testany(3, requests, &index, &flag, statuses);
  EXPECT_TRUE(flag == 1 && index == MPI_UNDEFINED);
  MPI_Waitany(3, requests, &index, statuses);
  EXPECT_EQ(index, MPI_UNDEFINED);
  EXPECT_TRUE(describes(statuses[0], MPI_ANY_SOURCE, MPI_ANY_TAG, 0));
}

TEST_F(Completion, OfAllChangesNothingUntilAllAreDone) {
  satisfy(0);
  MPI_Testall(3, requests, &flag, statuses);
  EXPECT_TRUE(flag == 0 && requests[0] != MPI_REQUEST_NULL);
  satisfy(2);
  MPI_Request_get_status_all(3, requests, &flag, statuses);
  EXPECT_TRUE(flag == 1 && requests[0] != MPI_REQUEST_NULL);
  MPI_Testall(3, requests, &flag, statuses);
  EXPECT_TRUE(flag == 1 && all_null());
  EXPECT_TRUE(describes(statuses[1], MPI_ANY_SOURCE, MPI_ANY_TAG, 0));
  EXPECT_TRUE(describes(statuses[2], world.left, 2, 1));
  EXPECT_EQ(statuses[2].MPI_ERROR, untouched);
}

TEST_F(Completion, OfSomeListsThoseThatAreDone) {
  MPI_Testsome(3, requests, &count, indices, statuses);
  EXPECT_EQ(count, 0);
  satisfy(2);
  MPI_Request_get_status_some(3, requests, &count, indices, statuses);
  EXPECT_TRUE(count == 1 && indices[0] == 2 && requests[2] != MPI_REQUEST_NULL);
  satisfy(0);
  MPI_Waitsome(3, requests, &count, indices, statuses);
  EXPECT_TRUE(count == 2 && indices[0] == 0 && indices[1] == 2 && all_null());
  EXPECT_TRUE(describes(statuses[1], world.left, 2, 1));
  MPI_Waitsome(3, requests, &count, indices, statuses);
  EXPECT_EQ(count, MPI_UNDEFINED);
}

TEST_F(Completion, OfSeveralPutsEachErrorInItsStatus) {
  const ErrorsReturn errors_return;
  struct Way {
    std::function<int()> complete;
    int last_status;
    const int* output;
    int wanted_output;
  };
  const Way ways[] = {{[&] { return MPI_Waitall(3, requests, statuses); }, 2, &flag, untouched},
                      {[&] { return MPI_Testall(3, requests, &flag, statuses); }, 2, &flag, 1},
                      {[&] { return MPI_Waitsome(3, requests, &count, indices, statuses); }, 1, &count, 2},
                      {[&] { return MPI_Testsome(3, requests, &count, indices, statuses); }, 1, &count, 2}};
  for (const Way& way : ways) {
    if (all_null()) post();
    count = flag = untouched;
    satisfy(0);
    satisfy(2, 2);
    EXPECT_TRUE(refused(way.complete(), MPI_ERR_IN_STATUS));
    EXPECT_EQ(statuses[0].MPI_ERROR, MPI_SUCCESS);
    EXPECT_TRUE(refused(statuses[way.last_status].MPI_ERROR, MPI_ERR_TRUNCATE));
    EXPECT_EQ(*way.output, way.wanted_output);
    EXPECT_TRUE(all_null());
  }
}

TEST_F(Completion, OfOneReturnsItsErrorAndSaysThatItIsDone) {
  const ErrorsReturn errors_return;
  satisfy(0, 2);
  satisfy(2, 2);
  EXPECT_TRUE(refused(MPI_Request_get_status(requests[0], &flag, statuses), MPI_ERR_TRUNCATE));
  EXPECT_EQ(std::exchange(flag, untouched), 1);
  EXPECT_TRUE(refused(MPI_Test(&requests[0], &flag, statuses), MPI_ERR_TRUNCATE));
  EXPECT_EQ(std::exchange(flag, untouched), 1);
  EXPECT_TRUE(refused(MPI_Testany(3, requests, &index, &flag, statuses), MPI_ERR_TRUNCATE));
  EXPECT_TRUE(flag == 1 && index == 2 && all_null());
  EXPECT_EQ(statuses[0].MPI_ERROR, untouched);
}

enum class Owner { process, session, communicator };

// Sends on a communicator of a session, so that each of the three owners' buffers can serve.
class SendBuffers : public testing::TestWithParam<Owner> {
 protected:
  static constexpr int length = 140000;  // Too long to leave before it is received, even by TCP.

  void SetUp() override {
    MPI_Session_init(OwnedInfo{"thread_level", "MPI_THREAD_SINGLE"}, MPI_ERRORS_RETURN, &session);
    open_session_world(session, &on);
    MPI_Comm_set_errhandler(on, MPI_ERRORS_RETURN);
  }

  void TearDown() override {
    MPI_Comm_free(&on);
    MPI_Session_finalize(&session);
  }

  int attach(void* address, int size) const {
    if (GetParam() == Owner::process) return MPI_Buffer_attach(address, size);
    if (GetParam() == Owner::session) return MPI_Session_attach_buffer(session, address, size);
    return MPI_Comm_attach_buffer(on, address, size);
  }

  int detach(void** address, int* size) const {
    if (GetParam() == Owner::process) return MPI_Buffer_detach(address, size);
    if (GetParam() == Owner::session) return MPI_Session_detach_buffer(session, address, size);
    return MPI_Comm_detach_buffer(on, address, size);
  }

  int flush() const {
    if (GetParam() == Owner::process) return MPI_Buffer_flush();
    return GetParam() == Owner::session ? MPI_Session_flush_buffer(session) : MPI_Comm_flush_buffer(on);
  }

  int start_flush(MPI_Request* request) const {
    if (GetParam() == Owner::process) return MPI_Buffer_iflush(request);
    if (GetParam() == Owner::session) return MPI_Session_iflush_buffer(session, request);
    return MPI_Comm_iflush_buffer(on, request);
  }

  // The data is gone when this returns.
  int send(int tag) const {
    return MPI_Bsend(pattern(length, world.rank, tag).data(), length, MPI_INT, world.right, tag, on);
  }

  void expect_message(int tag) const {
    Ints incoming = blank(length);
    MPI_Recv(incoming.data(), length, MPI_INT, world.left, tag, on, MPI_STATUS_IGNORE);
    EXPECT_TRUE(same(incoming, pattern(length, world.left, tag)));
  }

  ErrorsReturn errors_return;
  MPI_Session session = MPI_SESSION_NULL;
  MPI_Comm on = MPI_COMM_NULL;
};

TEST_P(SendBuffers, HoldWhatTheyHaveRoomForAndAreUsedAgain) {
  EXPECT_TRUE(refused(send(0), MPI_ERR_BUFFER, "no buffer is attached"));
  constexpr int size = 2 * (length * sizeof(int) + MPI_BSEND_OVERHEAD);
  std::vector<char> memory(size);
  EXPECT_EQ(attach(memory.data(), size), MPI_SUCCESS);
  EXPECT_TRUE(refused(attach(memory.data(), size), MPI_ERR_BUFFER, "attached already"));
  for (int round = 0; round < 2; ++round) {
    for (const int tag : {0, 1}) EXPECT_EQ(send(tag), MPI_SUCCESS);
    EXPECT_TRUE(refused(send(2), MPI_ERR_BUFFER, "do not fit"));
    MPI_Barrier(on);
    for (const int tag : {1, 0}) expect_message(tag);
    EXPECT_EQ(flush(), MPI_SUCCESS);
    MPI_Barrier(on);
  }
  void* address = nullptr;
  int detached_size = 0;
  detach(&address, &detached_size);
  EXPECT_TRUE(address == memory.data() && detached_size == size);
  EXPECT_TRUE(refused(send(0), MPI_ERR_BUFFER));
}

TEST_P(SendBuffers, ThatAreAutomaticGrowAndFlushOnceAllIsReceived) {
  attach(MPI_BUFFER_AUTOMATIC, 0);
  for (int tag = 0; tag < 5; ++tag) EXPECT_EQ(send(tag), MPI_SUCCESS);
  MPI_Request flushing = MPI_REQUEST_NULL;
  start_flush(&flushing);
  int done = 1;
  MPI_Test(&flushing, &done, MPI_STATUS_IGNORE);
  EXPECT_EQ(done, 0);
  MPI_Barrier(on);
  for (int tag = 0; tag < 5; ++tag) expect_message(tag);
  EXPECT_EQ(MPI_Wait(&flushing, MPI_STATUS_IGNORE), MPI_SUCCESS);
  void* address = nullptr;
  int size = 0;
  detach(&address, &size);
  EXPECT_EQ(address, MPI_BUFFER_AUTOMATIC);
}

TEST_P(SendBuffers, OfTheNearestOwnerAreTheOnesUsed) {
  char tiny[MPI_BSEND_OVERHEAD];
  attach(tiny, sizeof tiny);
  const bool has_farther = GetParam() != Owner::process;
  if (has_farther) MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
  EXPECT_TRUE(refused(send(0), MPI_ERR_BUFFER, "do not fit"));
  void* address = nullptr;
  int size = 0;
  detach(&address, &size);
  if (has_farther) MPI_Buffer_detach(&address, &size);
}

INSTANTIATE_TEST_SUITE_P(Owners, SendBuffers,
                         testing::Values(Owner::process, Owner::session, Owner::communicator));

}  // namespace
