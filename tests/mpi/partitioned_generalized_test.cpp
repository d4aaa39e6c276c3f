// Partitioned communication and generalized requests.
#include <algorithm>

#include "support/support.hpp"

namespace {

// A send to the right and a receive from the left, with the same tag.
struct Partitioned {
  Partitioned(const Ints& out, int out_partitions, Ints& in, int in_partitions) {
    MPI_Psend_init(out.data(), out_partitions, std::ssize(out) / out_partitions, MPI_INT, world.right, 5,
                   MPI_COMM_WORLD, MPI_INFO_NULL, &send);
    MPI_Precv_init(in.data(), in_partitions, std::ssize(in) / in_partitions, MPI_INT, world.left, 5,
                   MPI_COMM_WORLD, MPI_INFO_NULL, &receive);
  }
  ~Partitioned() {
    MPI_Request_free(&send);
    MPI_Request_free(&receive);
  }

  void start() {
    MPI_Start(&receive);
    MPI_Start(&send);
  }
  bool has_arrived(int partition) const {
    int flag = 0;
    MPI_Parrived(receive, partition, &flag);
    return flag != 0;
  }
  int wait() {
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    return MPI_Wait(&receive, &status);
  }

  MPI_Request send = MPI_REQUEST_NULL;
  MPI_Request receive = MPI_REQUEST_NULL;
  MPI_Status status{};
};

TEST(Partitions, MayDifferInNumberOnTheTwoSidesAndStartAgain) {
  for (const int length : {0, 12, 120000}) {
    Ints out(length);
    Ints in(length);
    Partitioned both{out, 4, in, 3};
    for (int round = 0; round < 3; ++round) {
      both.start();
      std::ranges::copy(pattern(length, world.rank, round), out.begin());
      const int scattered[] = {3, 0};
      MPI_Pready_list(2, scattered, both.send);
      MPI_Pready_range(1, 2, both.send);
      both.wait();
      EXPECT_TRUE(same(in, pattern(length, world.left, round)));
      EXPECT_TRUE(describes(both.status, world.left, 5, length));
    }
  }
}

TEST(Partitions, ThatAreEmptyArriveOnlyOnceTheyAreReady) {
  Ints nothing;
  Partitioned both{nothing, 4, nothing, 2};
  for (int round = 0; round < 2; ++round) {
    both.start();
    MPI_Pready(2, both.send);
    MPI_Barrier(MPI_COMM_WORLD);
    EXPECT_FALSE(both.has_arrived(1));
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pready(3, both.send);
    while (!both.has_arrived(1)) continue;
    EXPECT_FALSE(both.has_arrived(0));
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pready_range(0, 1, both.send);
    both.wait();
  }
}

TEST(Partitions, ArriveBeforeTheOthersAreReady) {
  const Ints out = pattern(100000, world.rank);
  Ints in = blank(100000);
  Partitioned both{out, 2, in, 4};
  both.start();
  MPI_Pready(1, both.send);
  while (!both.has_arrived(3)) continue;
  EXPECT_EQ(in.back(), pattern(100000, world.left).back());
  EXPECT_FALSE(both.has_arrived(1));
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Pready(0, both.send);
  both.wait();
}

TEST(Partitions, MatchInTheOrderOfInitialisationAndNoOrdinaryMessage) {
  const Ints out[] = {{1}, {2}};
  Ints in[] = {{0}, {0}};
  int ordinary = 0;
  MPI_Request wildcard = MPI_REQUEST_NULL;
  MPI_Irecv(&ordinary, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &wildcard);
  Partitioned first{out[0], 1, in[0], 1};
  Partitioned second{out[1], 1, in[1], 1};
  for (Partitioned* both : {&second, &first}) {
    both->start();
    MPI_Pready(0, both->send);
    both->wait();
  }
  const int three = 3;
  MPI_Send(&three, 1, MPI_INT, world.right, 5, MPI_COMM_WORLD);
  MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
  EXPECT_TRUE(same({in[0][0], in[1][0], ordinary}, {1, 2, 3}));
}

TEST(Partitions, MayEndInsideAnItemOfTheReceiversType) {
  MPI_Datatype gapped = MPI_DATATYPE_NULL;
  MPI_Type_vector(3, 1, 2, MPI_INT, &gapped);
  MPI_Type_commit(&gapped);
  const Ints out{1, 2, 3, 4, 5, 6};
  Ints in(10);
  MPI_Request requests[2];
  MPI_Psend_init_c(out.data(), 3, 2, MPI_INT, world.right, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);
  MPI_Precv_init_c(in.data(), 2, 1, gapped, world.left, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
  MPI_Type_free(&gapped);
  MPI_Startall(2, requests);
  for (const int partition : {1, 2, 0}) MPI_Pready(partition, requests[0]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  EXPECT_TRUE(same(in, {1, 0, 2, 0, 3, 4, 0, 5, 0, 6}));
  for (MPI_Request& request : requests) MPI_Request_free(&request);
}

TEST(Partitions, GoToAndComeFromTheNullProcess) {
  int data[2] = {};
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Psend_init(data, 2, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);
  MPI_Precv_init(data, 2, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
  MPI_Startall(2, requests);
  MPI_Pready_range(0, 1, requests[0]);
  MPI_Waitall(2, requests, statuses);
  EXPECT_TRUE(describes(statuses[1], MPI_PROC_NULL, MPI_ANY_TAG, 0));
  for (MPI_Request& request : requests) MPI_Request_free(&request);
}

TEST(Partitions, ExplainTheirMisuse) {
  const ErrorsReturn errors_return;
  const Ints out{1, 2, 3, 4};
  Ints in(3);
  Partitioned both{out, 2, in, 1};
  EXPECT_TRUE(refused(MPI_Pready(0, both.send), MPI_ERR_REQUEST, "MPI_Start"));
  both.start();
  EXPECT_TRUE(refused(MPI_Pready(0, both.receive), MPI_ERR_REQUEST, "MPI_Psend_init"));
  EXPECT_TRUE(refused(MPI_Pready(2, both.send), MPI_ERR_ARG, "no partition 2"));
  MPI_Pready(1, both.send);
  EXPECT_TRUE(refused(MPI_Pready_range(0, 1, both.send), MPI_ERR_ARG, "already"));
  EXPECT_EQ(MPI_Pready(0, both.send), MPI_SUCCESS);
  EXPECT_TRUE(refused(both.wait(), MPI_ERR_TRUNCATE, "16 bytes"));
  EXPECT_TRUE(same(in, {1, 2, 3}));
}

// Records the first letters of its callbacks.
struct Operation {
  MPI_Request start() {
    const auto query = [](void* self, MPI_Status* status) {
      status->MPI_TAG = 9;
      return static_cast<Operation*>(self)->note('q');
    };
    const auto release = [](void* self) { return static_cast<Operation*>(self)->note('f'); };
    const auto cancel = [](void* self, int done) {
      return static_cast<Operation*>(self)->note(done != 0 ? 'C' : 'c');
    };
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Grequest_start(query, release, cancel, this, &request);
    return request;
  }

  int note(char callback) {
    calls += callback;
    return callback == failing ? MPI_ERR_IO : MPI_SUCCESS;
  }

  char failing = 0;
  std::string calls{};
};

TEST(GeneralizedRequests, ReturnTheErrorOfAnyCallback) {
  const ErrorsReturn errors_return;
  for (const char failing : {'C', 'q', 'f'}) {
    Operation operation{failing};
    MPI_Request request = operation.start();
    MPI_Grequest_complete(request);
    EXPECT_TRUE(refused(MPI_Grequest_complete(request), MPI_ERR_REQUEST, "already"));
    EXPECT_EQ(MPI_Cancel(&request), failing == 'C' ? MPI_ERR_IO : MPI_SUCCESS);
    EXPECT_EQ(MPI_Wait(&request, MPI_STATUS_IGNORE), failing == 'C' ? MPI_SUCCESS : MPI_ERR_IO);
    EXPECT_EQ(operation.calls, "Cqf");
    EXPECT_EQ(request, MPI_REQUEST_NULL);
  }
}

TEST(GeneralizedRequests, PutTheirErrorsInTheStatusesOfSeveral) {
  const ErrorsReturn errors_return;
  Operation operations[] = {{}, {}, {'f'}};
  MPI_Request requests[] = {operations[0].start(), operations[1].start(), operations[2].start()};
  MPI_Grequest_complete(requests[0]);
  MPI_Grequest_complete(requests[2]);
  MPI_Status statuses[3] = {{.MPI_SOURCE = 0, .MPI_TAG = 0, .MPI_ERROR = -1, .MPI_internal = {}}};
  int indices[3];
  int completed = 0;
  EXPECT_EQ(MPI_Waitsome(3, requests, &completed, indices, statuses), MPI_ERR_IN_STATUS);
  EXPECT_TRUE(same({completed, statuses[0].MPI_ERROR, statuses[1].MPI_ERROR, statuses[0].MPI_TAG},
                   {2, MPI_SUCCESS, MPI_ERR_IO, 9}));
  MPI_Grequest_complete(requests[1]);
  MPI_Request_free(&requests[1]);
  EXPECT_EQ(operations[0].calls + operations[1].calls + operations[2].calls, "qffqf");
}

}  // namespace
