// Error handlers, codes and messages; and sessions beside the world model.
#include "support/support.hpp"

namespace {

struct Raised {
  const void* on = nullptr;
  int code = MPI_SUCCESS;

  bool operator==(const Raised&) const = default;
};
Raised raised;

template <class Handle>
void record(Handle* handle, int* code, ...) {
  raised = {*handle, *code};
}

bool was_raised(const void* on, int code) { return std::exchange(raised, {}) == Raised{on, code}; }

TEST(ErrorMessages, NameTheCallTheArgumentAndItsValue) {
  const ErrorsReturn errors_return;
  int value = 0;
  const std::string on_rank = " on rank " + std::to_string(world.rank) + ": ";
  EXPECT_TRUE(refused(MPI_Send(&value, -2, MPI_INT, 0, 0, comm), MPI_ERR_COUNT,
                      "MPI_Send" + on_rank + "count is -2"));
  EXPECT_TRUE(refused(MPI_Ssend_c(&value, 1, MPI_INT, 77, 0, comm), MPI_ERR_RANK,
                      "MPI_Ssend_c" + on_rank + "dest is 77, but the ranks of MPI_COMM_WORLD"));
  EXPECT_TRUE(refused(MPI_Send(&value, 1, MPI_INT, 0, MPI_ANY_TAG, comm), MPI_ERR_TAG, "(MPI_ANY_TAG)"));
  EXPECT_TRUE(refused(MPI_Send(nullptr, 1, MPI_INT, 0, 0, comm), MPI_ERR_BUFFER, "buf is NULL"));
  EXPECT_TRUE(refused(MPI_Send(&value, 1, MPI_DATATYPE_NULL, 0, 0, comm), MPI_ERR_TYPE,
                      "datatype is MPI_DATATYPE_NULL"));
  EXPECT_TRUE(refused(MPI_Probe(-77, 0, comm, MPI_STATUS_IGNORE), MPI_ERR_RANK, "source is -77"));
  EXPECT_TRUE(refused(MPI_Comm_rank(MPI_COMM_NULL, &value), MPI_ERR_COMM, "comm is MPI_COMM_NULL"));
  EXPECT_TRUE(refused(MPI_Comm_size(comm, nullptr), MPI_ERR_ARG, "size is NULL"));
  EXPECT_TRUE(refused(MPI_Comm_remote_size(comm, &value), MPI_ERR_COMM, "no intercommunicator"));
  EXPECT_TRUE(refused(MPI_Bcast(&value, 1, MPI_INT, 77, comm), MPI_ERR_ROOT, "root is 77"));
  EXPECT_TRUE(
      refused(MPI_Allreduce(&value, &value, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_BUFFER, "MPI_IN_PLACE"));
  EXPECT_TRUE(
      refused(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_FLOAT, MPI_BAND, comm), MPI_ERR_OP, "MPI_BAND"));
  const Ints negative(world.size, -5);
  EXPECT_TRUE(
      refused(MPI_Allgatherv(&value, 0, MPI_INT, &value, negative.data(), negative.data(), MPI_INT, comm),
              MPI_ERR_COUNT, "recvcounts[0] is -5"));
  const Ints ones(world.size, 1);
  EXPECT_TRUE(refused(MPI_Allgatherv(&value, 1, MPI_INT, nullptr, ones.data(), ones.data(), MPI_INT, comm),
                      MPI_ERR_BUFFER, "recvbuf is NULL"));
  MPI_Comm made = MPI_COMM_WORLD;
  EXPECT_TRUE(refused(MPI_Comm_free(&made), MPI_ERR_COMM, "predefined"));
  EXPECT_TRUE(refused(MPI_Comm_split(comm, -7, 0, &made), MPI_ERR_ARG, "color is -7"));
}

TEST(NullDatatype, ServesForNoData) {
  MPI_Status status;
  MPI_Sendrecv(nullptr, 0, MPI_DATATYPE_NULL, world.right, 5, nullptr, 0, MPI_DATATYPE_NULL, world.left, 5,
               comm, &status);
  EXPECT_TRUE(describes(status, world.left, 5, 0));
  EXPECT_EQ(MPI_Bcast(nullptr, 0, MPI_DATATYPE_NULL, 0, comm), MPI_SUCCESS);
}

TEST(Aliases, AreRefusedByEveryRankThatPassesOne) {
  const ErrorsReturn errors_return;
  Ints all(world.size);
  int* const own = &all[world.rank];
  const Ints ones(world.size, 1);
  const Ints places = world_ranks(0, 1);
  const auto is_refused = [](int code) { return refused(code, MPI_ERR_BUFFER, "pass MPI_IN_PLACE"); };
  EXPECT_TRUE(is_refused(MPI_Gather(own, 1, MPI_INT, all.data(), 1, MPI_INT, world.rank, comm)));
  EXPECT_TRUE(is_refused(
      MPI_Scatterv(all.data(), ones.data(), places.data(), MPI_INT, own, 1, MPI_INT, world.rank, comm)));
  EXPECT_TRUE(is_refused(MPI_Allgather(own, 1, MPI_INT, all.data(), 1, MPI_INT, comm)));
  EXPECT_TRUE(is_refused(MPI_Alltoallv(all.data(), ones.data(), places.data(), MPI_INT, all.data(),
                                       ones.data(), places.data(), MPI_INT, comm)));
  EXPECT_TRUE(is_refused(MPI_Exscan(own, own, 1, MPI_INT, MPI_SUM, comm)));
}

TEST(OptInAllowedAliases, WorkInGathersAndScatters) {
  for (const int length : {1, 100000}) {
    Ints wanted;
    for (int rank = 0; rank < world.size; ++rank)
      for (const int value : pattern(length, rank)) wanted.push_back(value);
    Ints all = blank(world.size * length);
    int* const own = &all[static_cast<std::size_t>(world.rank) * length];
    const auto keep_only_own = [&] {
      std::ranges::fill(all, untouched);
      std::ranges::copy(pattern(length, world.rank), own);
    };

    keep_only_own();
    MPI_Allgather(own, length, MPI_INT, all.data(), length, MPI_INT, comm);
    EXPECT_TRUE(same(all, wanted));

    keep_only_own();
    const int root = world.size - 1;
    MPI_Gather(own, length, MPI_INT, all.data(), length, MPI_INT, root, comm);
    if (world.rank != root) std::ranges::fill(all, untouched);
    EXPECT_TRUE(same(all, world.rank == root ? wanted : blank(world.size * length)));

    MPI_Scatter(all.data(), length, MPI_INT, own, length, MPI_INT, root, comm);
    EXPECT_TRUE(same(Ints(own, own + length), pattern(length, world.rank)));
  }
}

TEST(Aliases, AreNotSeenInDisjointBlocksOfOneArray) {
  Ints both(2 * static_cast<std::size_t>(world.size), world.rank);
  const Ints ones(world.size, 1);
  const Ints front = world_ranks(0, 1);
  Ints back = front;
  for (int& place : back) place += world.size;
  MPI_Alltoallv(both.data(), ones.data(), front.data(), MPI_INT, both.data(), ones.data(), back.data(),
                MPI_INT, comm);
  EXPECT_TRUE(same(Ints(both.begin() + world.size, both.end()), front));
}

TEST(ErrorMessages, SayWhenAHandleIsStaleOrMisused) {
  const ErrorsReturn errors_return;
  MPI_Comm twin = MPI_COMM_NULL;
  MPI_Comm_dup(comm, &twin);
  const MPI_Comm stale = twin;
  MPI_Comm_free(&twin);
  EXPECT_TRUE(refused(MPI_Barrier(stale), MPI_ERR_COMM, "was it freed"));

  MPI_Request request = MPI_REQUEST_NULL;
  EXPECT_TRUE(refused(MPI_Start(&request), MPI_ERR_REQUEST, "MPI_REQUEST_NULL"));
  MPI_Recv_init(nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, comm, &request);
  MPI_Start(&request);
  EXPECT_TRUE(refused(MPI_Start(&request), MPI_ERR_REQUEST, "still active"));
  MPI_Request stale_request = request;
  MPI_Request_free(&request);
  EXPECT_TRUE(
      refused(MPI_Waitall(1, &stale_request, MPI_STATUSES_IGNORE), MPI_ERR_REQUEST, "array_of_requests[0]"));
}

class ErrorHandlers : public testing::Test {
 protected:
  void SetUp() override {
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Comm_create_errhandler(record<MPI_Comm>, &handler);
    MPI_Comm_dup(comm, watched.out());
    MPI_Comm_set_errhandler(watched, handler);
    MPI_Errhandler_free(&handler);
  }

  OwnedComm watched;
};

TEST_F(ErrorHandlers, OutliveTheirHandleAndPassToChildren) {
  OwnedComm child;
  MPI_Comm_split(watched, 0, 0, child.out());
  EXPECT_EQ(MPI_Send(nullptr, 0, MPI_INT, 77, 0, child), MPI_ERR_RANK);
  EXPECT_TRUE(was_raised(child, MPI_ERR_RANK));
  EXPECT_EQ(MPI_Comm_call_errhandler(watched, MPI_ERR_OTHER), MPI_SUCCESS);
  EXPECT_TRUE(was_raised(watched, MPI_ERR_OTHER));
}

TEST_F(ErrorHandlers, OfARequestsCommunicatorGetItsErrors) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(nullptr, 0, MPI_INT, world.left, 0, watched, &request);
  MPI_Send(&world.rank, 1, MPI_INT, world.right, 0, watched);
  EXPECT_EQ(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
  EXPECT_TRUE(was_raised(watched, MPI_ERR_TRUNCATE));
}

TEST_F(ErrorHandlers, OfARequestsCommunicatorGetItsMisuse) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Recv_init(nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, watched, &request);
  MPI_Start(&request);
  EXPECT_EQ(MPI_Start(&request), MPI_ERR_REQUEST);
  EXPECT_TRUE(was_raised(watched, MPI_ERR_REQUEST));
  MPI_Request_free(&request);
}

TEST_F(ErrorHandlers, OfCommSelfGetTheErrorsOfNoCommunicator) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_get_errhandler(watched, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
  MPI_Errhandler_free(&handler);
  int size = 0;
  MPI_Type_size(MPI_DATATYPE_NULL, &size);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
  EXPECT_TRUE(was_raised(MPI_COMM_SELF, MPI_ERR_TYPE));
}

TEST(ErrorCodes, OfUsersAreAddedAndRemovedInOrder) {
  const ErrorsReturn errors_return;
  const auto last_used = [] {
    int* value = nullptr;
    int found = 0;
    MPI_Comm_get_attr(comm, MPI_LASTUSEDCODE, &value, &found);
    return *value;
  };
  const int before = last_used();
  int error_class = 0;
  int code = 0;
  MPI_Add_error_class(&error_class);
  MPI_Add_error_code(error_class, &code);
  MPI_Add_error_string(code, "the mesh is torn");
  EXPECT_TRUE(error_class > MPI_ERR_LASTCODE && last_used() == error_class);
  EXPECT_TRUE(refused(code, error_class, "the mesh is torn"));
  EXPECT_TRUE(refused(MPI_Add_error_string(MPI_ERR_RANK, "mine"), MPI_ERR_ARG));
  EXPECT_TRUE(refused(MPI_Remove_error_class(error_class), MPI_ERR_ARG, "MPI_Remove_error_code first"));
  EXPECT_TRUE(refused(MPI_Remove_error_code(code), MPI_ERR_ARG, "MPI_Remove_error_string first"));
  EXPECT_TRUE(
      same({MPI_Remove_error_string(code), MPI_Remove_error_code(code), MPI_Remove_error_class(error_class)},
           Ints(3, MPI_SUCCESS)));
  EXPECT_EQ(last_used(), before);
  EXPECT_TRUE(refused(MPI_Error_class(code, &error_class), MPI_ERR_ARG));
}

class Sessions : public testing::Test {
 protected:
  void SetUp() override { MPI_Session_init(OwnedInfo{"name", "solver"}, MPI_ERRORS_RETURN, &session); }

  void TearDown() override {
    EXPECT_EQ(MPI_Session_finalize(&session), MPI_SUCCESS);
    EXPECT_EQ(session, MPI_SESSION_NULL);
  }

  MPI_Session session = MPI_SESSION_NULL;
};

TEST_F(Sessions, ListProcessSetsThatAgreeWithTheirGroups) {
  int count = 0;
  MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
  Ints sizes;
  for (int index = 0; index < count; ++index) {
    int room = 0;
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, index, &room, nullptr);
    std::string name(room, '?');
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, index, &room, name.data());
    MPI_Group group = MPI_GROUP_NULL;
    ASSERT_EQ(MPI_Group_from_session_pset(session, name.c_str(), &group), MPI_SUCCESS);
    MPI_Group_size(group, &sizes.emplace_back());
    MPI_Group_free(&group);
    MPI_Info facts = MPI_INFO_NULL;
    MPI_Session_get_pset_info(session, name.c_str(), &facts);
    EXPECT_EQ(take_value(facts, "mpi_size"), std::to_string(sizes.back()));
  }
  EXPECT_TRUE(same(sizes, {world.size, 1, static_cast<int>(ranks_of_this_host().size())}));
}

TEST_F(Sessions, HaveTheirOwnThreadLevelAndHandler) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Session_create_errhandler(record<MPI_Session>, &handler);
  MPI_Session other = MPI_SESSION_NULL;
  MPI_Session_init(OwnedInfo{"thread_level", "MPI_THREAD_SERIALIZED"}, handler, &other);
  MPI_Info hints = MPI_INFO_NULL;
  MPI_Session_get_info(other, &hints);
  EXPECT_EQ(take_value(hints, "thread_level"), "MPI_THREAD_SERIALIZED");

  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group_from_session_pset(other, "mpi://teapot", &group);
  EXPECT_TRUE(was_raised(other, MPI_ERR_ARG));
  EXPECT_TRUE(refused(MPI_Group_from_session_pset(session, "mpi://teapot", &group), MPI_ERR_ARG,
                      "session \"solver\": pset_name is \"mpi://teapot\""));
  EXPECT_TRUE(was_raised(nullptr, MPI_SUCCESS));
  const ErrorsReturn errors_return;
  EXPECT_TRUE(refused(MPI_Comm_set_errhandler(comm, handler), MPI_ERR_ERRHANDLER));
  MPI_Errhandler_free(&handler);
  MPI_Session_finalize(&other);
}

TEST_F(Sessions, KeepTheirMessagesApartWhileOthersComeAndGo) {
  OwnedComm own;
  open_session_world(session, own.out());
  const int early = untouched;
  MPI_Send(&early, 1, MPI_INT, world.right, 0, own);
  for (int round = 0; round < 3; ++round) {
    MPI_Session other = MPI_SESSION_NULL;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &other);
    MPI_Comm others = MPI_COMM_NULL;
    open_session_world(other, &others);
    int value = world.rank;
    MPI_Sendrecv_replace(&value, 1, MPI_INT, world.right, 0, MPI_ANY_SOURCE, 0, others, MPI_STATUS_IGNORE);
    EXPECT_EQ(value, world.left);
    MPI_Comm_disconnect(&others);
    MPI_Session_finalize(&other);
  }
  int value = 0;
  MPI_Recv(&value, 1, MPI_INT, world.left, 0, own, MPI_STATUS_IGNORE);
  EXPECT_EQ(value, early);
}

TEST_F(Sessions, SplitTheirCommunicatorsByProcessSet) {
  OwnedComm all;
  OwnedComm alone;
  open_session_world(session, all.out());
  MPI_Comm_split_type(all, MPI_COMM_TYPE_RESOURCE_GUIDED, 0, OwnedInfo{"mpi_pset_name", "MPI://self"},
                      alone.out());
  EXPECT_TRUE(same(members_of(alone), {world.rank}));
}

}  // namespace
