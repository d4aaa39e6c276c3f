// Point-to-point messages. Each rank sends to its right and receives from its left.
#include <algorithm>
#include <random>

#include "support/support.hpp"

namespace {

bool is_complete(MPI_Request request) {
  int flag = 0;
  MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
  return flag != 0;
}

bool wait_says_cancelled(MPI_Request& request) {
  MPI_Status status;
  MPI_Wait(&request, &status);
  int cancelled = 0;
  MPI_Test_cancelled(&status, &cancelled);
  return cancelled != 0;
}

bool anything_arrived() {
  int flag = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &flag, MPI_STATUS_IGNORE);
  return flag != 0;
}

MPI_Request start_sending(const Ints& data, int tag) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(data.data(), static_cast<int>(data.size()), MPI_INT, world.right, tag, comm, &request);
  return request;
}

// The receive is posted first, as the ready mode asks, and has room to spare.
template <class Send>
void expect_delivery(Send send) {
  MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
  for (const int length : message_lengths) {
    Ints incoming = blank(length + 1);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(incoming.data(), length + 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &request);
    MPI_Barrier(comm);
    send(pattern(length, world.rank).data(), length, MPI_INT, world.right, length, comm);
    MPI_Status status;
    MPI_Wait(&request, &status);
    Ints wanted = pattern(length, world.left);
    wanted.push_back(untouched);
    EXPECT_TRUE(describes(status, world.left, length, length));
    EXPECT_TRUE(same(incoming, wanted));
  }
  void* address = nullptr;
  int size = 0;
  MPI_Buffer_detach(&address, &size);
}

// Makes a blocking send of a nonblocking or persistent one.
template <class Count>
struct Completed {
  int (*begin)(const void*, Count, MPI_Datatype, int, int, MPI_Comm, MPI_Request*);
  bool persistent;

  void operator()(const void* data, int length, MPI_Datatype type, int to, int tag, MPI_Comm on) const {
    MPI_Request request = MPI_REQUEST_NULL;
    begin(data, length, type, to, tag, on, &request);
    if (persistent) MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_EQ(request != MPI_REQUEST_NULL, persistent);
    if (persistent) MPI_Request_free(&request);
  }
};

TEST(Sends, DeliverEveryLengthInEveryBlockingMode) {
  for (const auto send : {MPI_Send, MPI_Ssend, MPI_Rsend, MPI_Bsend}) expect_delivery(send);
  for (const auto send : {MPI_Send_c, MPI_Ssend_c, MPI_Rsend_c, MPI_Bsend_c}) expect_delivery(send);
}

TEST(Sends, DeliverEveryLengthInEveryNonblockingMode) {
  for (const auto send : {MPI_Isend, MPI_Issend, MPI_Irsend, MPI_Ibsend})
    expect_delivery(Completed<int>{send, false});
  for (const auto send : {MPI_Isend_c, MPI_Issend_c, MPI_Irsend_c, MPI_Ibsend_c})
    expect_delivery(Completed<MPI_Count>{send, false});
}

TEST(Sends, DeliverEveryLengthInEveryPersistentMode) {
  for (const auto send : {MPI_Send_init, MPI_Ssend_init, MPI_Rsend_init, MPI_Bsend_init})
    expect_delivery(Completed<int>{send, true});
  for (const auto send : {MPI_Send_init_c, MPI_Ssend_init_c, MPI_Rsend_init_c, MPI_Bsend_init_c})
    expect_delivery(Completed<MPI_Count>{send, true});
}

TEST(Sends, ThatAreSynchronousWaitForTheirReceive) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Issend(nullptr, 0, MPI_INT, world.right, 0, comm, &request);
  MPI_Probe(world.left, 0, comm, MPI_STATUS_IGNORE);
  MPI_Barrier(comm);
  EXPECT_FALSE(is_complete(request));
  MPI_Barrier(comm);
  MPI_Recv(nullptr, 0, MPI_INT, world.left, 0, comm, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

TEST(Sends, OutliveTheirRequestDatatypeAndCommunicator) {
  constexpr int length = 50000;
  const Ints outgoing = pattern(2 * length, world.rank);
  Ints incoming = blank(2 * length);
  MPI_Comm twin = MPI_COMM_NULL;
  MPI_Comm_dup(comm, &twin);
  MPI_Datatype every_other = MPI_DATATYPE_NULL;
  MPI_Type_vector(length, 1, 2, MPI_INT, &every_other);
  MPI_Type_commit(&every_other);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(outgoing.data(), 1, every_other, world.right, 0, twin, &request);
  MPI_Request_free(&request);
  MPI_Irecv(incoming.data(), 1, every_other, world.left, 0, twin, &request);
  MPI_Type_free(&every_other);
  MPI_Comm_free(&twin);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Barrier(comm);

  Ints wanted = pattern(2 * length, world.left);
  for (int place = 1; place < 2 * length; place += 2) wanted[place] = untouched;
  EXPECT_TRUE(same(incoming, wanted));
}

TEST(Receives, ThatAreTooShortFailAndWriteNothingBeyond) {
  const ErrorsReturn errors_return;
  for (const bool message_first : {false, true}) {
    for (const int length : {1, 10, 1024, 1025, 16385, 100000}) {
      for (const int room : {0, length / 2, length - 1}) {
        const Ints outgoing = pattern(length, world.rank);
        Ints incoming = blank(length);
        MPI_Request receive = MPI_REQUEST_NULL;
        if (!message_first) MPI_Irecv(incoming.data(), room, MPI_INT, world.left, 3, comm, &receive);
        MPI_Barrier(comm);
        MPI_Request send = start_sending(outgoing, 3);
        if (message_first) {
          MPI_Probe(world.left, 3, comm, MPI_STATUS_IGNORE);
          MPI_Irecv(incoming.data(), room, MPI_INT, world.left, 3, comm, &receive);
        }
        MPI_Status status;
        EXPECT_TRUE(refused(MPI_Wait(&receive, &status), MPI_ERR_TRUNCATE, std::to_string(4 * length)));
        EXPECT_EQ(MPI_Wait(&send, MPI_STATUS_IGNORE), MPI_SUCCESS);
        Ints wanted = pattern(room, world.left);
        wanted.resize(length, untouched);
        EXPECT_TRUE(describes(status, world.left, 3, room));
        EXPECT_TRUE(same(incoming, wanted));
      }
    }
  }
}

TEST(Probes, DescribeAMessageAndLeaveIt) {
  for (const int length : message_lengths) {
    EXPECT_FALSE(anything_arrived());
    MPI_Barrier(comm);
    const Ints outgoing = pattern(length, world.rank);
    MPI_Request send = start_sending(outgoing, 5);
    MPI_Status status;
    for (int found = 0; found == 0;) MPI_Iprobe(MPI_ANY_SOURCE, 5, comm, &found, &status);
    EXPECT_TRUE(describes(status, world.left, 5, length));
    MPI_Probe(world.left, MPI_ANY_TAG, comm, &status);
    EXPECT_TRUE(describes(status, world.left, 5, length));
    Ints incoming = blank(length);
    MPI_Recv_c(incoming.data(), length, MPI_INT, world.left, 5, comm, MPI_STATUS_IGNORE);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    EXPECT_TRUE(same(incoming, pattern(length, world.left)));
  }
}

TEST(Probes, ThatMatchTakeAMessageFromAllOtherReceives) {
  for (const int length : message_lengths) {
    const Ints outgoing[] = {pattern(length, world.rank, 0), pattern(length, world.rank, 1)};
    MPI_Request requests[] = {start_sending(outgoing[0], 5), start_sending(outgoing[1], 5), MPI_REQUEST_NULL};
    MPI_Message first = MPI_MESSAGE_NULL;
    MPI_Message second = MPI_MESSAGE_NULL;
    MPI_Status status;
    MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &first, &status);
    for (int found = 0; found == 0;) MPI_Improbe(world.left, 5, comm, &found, &second, &status);
    EXPECT_TRUE(describes(status, world.left, 5, length));
    EXPECT_FALSE(anything_arrived());

    Ints incoming[] = {blank(length), blank(length)};
    MPI_Mrecv(incoming[1].data(), length, MPI_INT, &second, &status);
    MPI_Imrecv(incoming[0].data(), length, MPI_INT, &first, &requests[2]);
    EXPECT_TRUE(first == MPI_MESSAGE_NULL && second == MPI_MESSAGE_NULL);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    EXPECT_TRUE(describes(status, world.left, 5, length));
    for (const int which : {0, 1}) EXPECT_TRUE(same(incoming[which], pattern(length, world.left, which)));
    MPI_Barrier(comm);
  }
}

TEST(Probes, OfOwnMessagesLeadToReceivesThatAreCompleteAtOnce) {
  for (const int length : message_lengths) {
    const Ints sent = pattern(length, world.rank);
    Ints received = blank(length);
    MPI_Request requests[2];
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Issend(sent.data(), length, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[0]);
    MPI_Mprobe(0, 0, MPI_COMM_SELF, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(received.data(), length, MPI_INT, &message, &requests[1]);
    EXPECT_TRUE(same(received, sent));
    EXPECT_TRUE(is_complete(requests[0]) && is_complete(requests[1]));
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
}

TEST(Probes, OfTheNullProcessFindAnEmptyMessageAtOnce) {
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Status status;
  MPI_Mprobe(MPI_PROC_NULL, 3, comm, &message, &status);
  EXPECT_EQ(message, MPI_MESSAGE_NO_PROC);
  EXPECT_TRUE(describes(status, MPI_PROC_NULL, MPI_ANY_TAG, 0));
  int value = untouched;
  MPI_Mrecv(&value, 1, MPI_INT, &message, &status);
  EXPECT_TRUE(message == MPI_MESSAGE_NULL && value == untouched);
  EXPECT_TRUE(describes(status, MPI_PROC_NULL, MPI_ANY_TAG, 0));
}

TEST(PersistentRequests, MoveWhatTheBufferHoldsAtEachStart) {
  for (const int length : message_lengths) {
    Ints outgoing = blank(length);
    Ints incoming = blank(length);
    MPI_Request requests[2];
    MPI_Recv_init(incoming.data(), length, MPI_INT, MPI_ANY_SOURCE, 1, comm, &requests[0]);
    MPI_Send_init(outgoing.data(), length, MPI_INT, world.right, 1, comm, &requests[1]);
    MPI_Status statuses[2];
    for (int round = 0; round < 3; ++round) {
      std::copy_n(pattern(length, world.rank, round).begin(), length, outgoing.begin());
      MPI_Startall(2, requests);
      MPI_Waitall(2, requests, statuses);
      EXPECT_TRUE(describes(statuses[0], world.left, 1, length));
      EXPECT_TRUE(same(incoming, pattern(length, world.left, round)));
    }
    MPI_Wait(&requests[0], &statuses[0]);
    EXPECT_TRUE(describes(statuses[0], MPI_ANY_SOURCE, MPI_ANY_TAG, 0));
    for (MPI_Request& request : requests) MPI_Request_free(&request);
  }
}

TEST(Cancelling, AReceiveLeavesItsMessageForTheNextStart) {
  int value = untouched;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Recv_init(&value, 1, MPI_INT, world.left, 0, comm, &request);
  MPI_Start(&request);
  MPI_Cancel(&request);
  EXPECT_TRUE(wait_says_cancelled(request));
  MPI_Barrier(comm);
  MPI_Start(&request);
  MPI_Ssend(&world.rank, 1, MPI_INT, world.right, 0, comm);
  MPI_Barrier(comm);
  MPI_Cancel(&request);
  EXPECT_FALSE(wait_says_cancelled(request));
  EXPECT_EQ(value, world.left);
  MPI_Request_free(&request);
}

TEST(Cancelling, ASendEitherWithdrawsItOrDeliversIt) {
  for (const auto send : {MPI_Isend, MPI_Issend}) {
    for (const int length : message_lengths) {
      const Ints outgoing = pattern(length, world.rank);
      MPI_Request request = MPI_REQUEST_NULL;
      send(outgoing.data(), length, MPI_INT, world.right, 1, comm, &request);
      MPI_Cancel(&request);
      int cancelled = wait_says_cancelled(request) ? 1 : 0;
      EXPECT_TRUE(cancelled == 1 || send != MPI_Issend);
      MPI_Sendrecv_replace(&cancelled, 1, MPI_INT, world.right, 2, world.left, 2, comm, MPI_STATUS_IGNORE);
      if (cancelled == 0) {
        Ints incoming = blank(length);
        MPI_Recv(incoming.data(), length, MPI_INT, world.left, 1, comm, MPI_STATUS_IGNORE);
        EXPECT_TRUE(same(incoming, pattern(length, world.left)));
      }
      EXPECT_FALSE(anything_arrived());
      MPI_Barrier(comm);
    }
  }
}

TEST(SendReceives, ShiftDataAroundARingInAllFourForms) {
  const int left = world.left;
  const int right = world.right;
  for (const int length : message_lengths) {
    const Ints own = pattern(length, world.rank);
    Ints results[] = {blank(length), blank(length), own, own};
    MPI_Status statuses[4];
    MPI_Request requests[2];
    MPI_Isendrecv(own.data(), length, MPI_INT, right, 0, results[0].data(), length, MPI_INT, left, 0, comm,
                  &requests[0]);
    MPI_Isendrecv_replace(results[2].data(), length, MPI_INT, right, 1, left, 1, comm, &requests[1]);
    MPI_Sendrecv(own.data(), length, MPI_INT, right, 2, results[1].data(), length, MPI_INT, left, 2, comm,
                 &statuses[2]);
    MPI_Sendrecv_replace(results[3].data(), length, MPI_INT, right, 3, left, 3, comm, &statuses[3]);
    MPI_Waitall(2, requests, statuses);
    for (int form = 0; form < 4; ++form) {
      EXPECT_TRUE(describes(statuses[form], left, form, length));
      EXPECT_TRUE(same(results[form], pattern(length, left)));
    }
  }
}

struct Planned {
  int from;
  int to;
  int tag;
  int length;
  bool synchronous;
};

// All ranks draw the same plan.
std::vector<Planned> plan_traffic(unsigned seed) {
  std::minstd_rand random{seed};
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  std::vector<Planned> plan(static_cast<std::size_t>(60) * world.size);
  for (Planned& message : plan)
    message = {below(world.size), below(world.size), below(4), below(1 << below(17)), below(5) == 0};
  return plan;
}

// Messages from one sender never overtake each other, so a receive must get the oldest of them that fits it.
TEST(RandomTraffic, ArrivesInTheOrderThatAModelPredicts) {
  for (unsigned seed = 1; seed <= 8; ++seed) {
    SCOPED_TRACE(seed);
    const std::vector<Planned> plan = plan_traffic(seed);
    std::vector<Ints> outgoing;
    std::vector<MPI_Request> sends;
    Ints awaited;
    for (int number = 0; number < std::ssize(plan); ++number) {
      const Planned& message = plan[number];
      if (message.to == world.rank) awaited.push_back(number);
      if (message.from != world.rank) continue;
      (message.synchronous ? MPI_Issend : MPI_Isend)(
          outgoing.emplace_back(pattern(message.length, number)).data(), message.length, MPI_INT, message.to,
          message.tag, comm, &sends.emplace_back());
    }

    std::minstd_rand random{seed + 100 * world.rank};
    Ints room = blank(1 << 16);
    while (!awaited.empty()) {
      const Planned& some = plan[awaited[random() % awaited.size()]];
      const int source = random() % 3 == 0 ? MPI_ANY_SOURCE : some.from;
      const int tag = random() % 3 == 0 ? MPI_ANY_TAG : some.tag;
      MPI_Status status;
      MPI_Recv(room.data(), 1 << 16, MPI_INT, source, tag, comm, &status);
      const auto oldest = std::find_if(awaited.begin(), awaited.end(), [&](int number) {
        return plan[number].from == (source == MPI_ANY_SOURCE ? status.MPI_SOURCE : source) &&
               (tag == MPI_ANY_TAG || plan[number].tag == tag);
      });
      ASSERT_NE(oldest, awaited.end());
      const Planned& message = plan[*oldest];
      EXPECT_TRUE(describes(status, message.from, message.tag, message.length));
      EXPECT_TRUE(same({room.begin(), room.begin() + message.length}, pattern(message.length, *oldest)));
      awaited.erase(oldest);
    }
    MPI_Waitall(static_cast<int>(sends.size()), sends.data(), MPI_STATUSES_IGNORE);
    MPI_Barrier(comm);
  }
}

// The suites named OptIn*, in any file, run only in jobs whose filter names them.
const Precondition asked_for{"OptIn*", [] { return GTEST_FLAG_GET(filter).starts_with("OptIn"); }};

// Checks the harness, which must end the ranks that wait.
TEST(OptInHarness, FailsOnTheLastRank) {
  EXPECT_NE(world.rank, world.size - 1);
  MPI_Recv(nullptr, 0, MPI_INT, world.size - 1, 0, comm, MPI_STATUS_IGNORE);
}

}  // namespace
