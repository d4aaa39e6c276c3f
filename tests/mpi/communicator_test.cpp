// Making communicators, and what they carry: names, hints and attributes.
#include <algorithm>

#include "support/support.hpp"

namespace {

int compare(MPI_Comm left, MPI_Comm right) {
  int result = 0;
  MPI_Comm_compare(left, right, &result);
  return result;
}

// Both messages and collectives reach exactly these ranks of MPI_COMM_WORLD.
void expect_peers(MPI_Comm comm, const Ints& wanted) {
  EXPECT_TRUE(same(peers_of(comm), wanted));
  const int count = static_cast<int>(wanted.size());
  Ints heard = blank(count);
  MPI_Allgather(&world.rank, 1, MPI_INT, heard.data(), 1, MPI_INT, comm);
  EXPECT_TRUE(same(heard, wanted));

  heard = blank(count);
  std::vector<MPI_Request> requests;
  for (int peer = 0; peer < count; ++peer)
    MPI_Isendrecv(&world.rank, 1, MPI_INT, peer, 0, &heard[peer], 1, MPI_INT, peer, 0, comm,
                  &requests.emplace_back());
  MPI_Waitall(count, requests.data(), MPI_STATUSES_IGNORE);
  EXPECT_TRUE(same(heard, wanted));
}

// A message on each, received in the opposite order with wildcards, arrives where it was sent.
void expect_kept_apart(const std::vector<MPI_Comm>& comms) {
  const int count = static_cast<int>(comms.size());
  for (int number = 0; number < count; ++number) MPI_Send(&number, 1, MPI_INT, world.right, 0, comms[number]);
  for (int number = count - 1; number >= 0; --number) {
    int value = untouched;
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[number], MPI_STATUS_IGNORE);
    EXPECT_EQ(value, number);
  }
}

Ints own_parity() { return world_ranks(world.rank % 2, 2); }
Ints other_parity() { return world_ranks(1 - world.rank % 2, 2); }

Ints reversed(Ints ranks) {
  std::reverse(ranks.begin(), ranks.end());
  return ranks;
}

TEST(Communicators, SplitByColourAndThenByKeyAndRank) {
  OwnedComm half;
  OwnedComm backwards;
  OwnedComm without_first;
  MPI_Comm_split(MPI_COMM_WORLD, world.rank % 2, 0, half.out());
  MPI_Comm_split(MPI_COMM_WORLD, 1000, -world.rank, backwards.out());
  MPI_Comm_split(MPI_COMM_WORLD, world.rank == 0 ? MPI_UNDEFINED : 0, 0, without_first.out());
  expect_peers(half, own_parity());
  expect_peers(backwards, world_ranks(world.size - 1, -1));
  ASSERT_EQ(without_first.is_null(), world.rank == 0);
  if (world.rank != 0) expect_peers(without_first, world_ranks(1, 1));

  EXPECT_EQ(compare(half, half), MPI_IDENT);
  EXPECT_EQ(compare(MPI_COMM_WORLD, backwards), world.size > 1 ? MPI_SIMILAR : MPI_CONGRUENT);
  EXPECT_EQ(compare(MPI_COMM_WORLD, half), world.size > 1 ? MPI_UNEQUAL : MPI_CONGRUENT);
}

TEST(Communicators, AreMadeFromGroupsInThreeWays) {
  const Ints members = reversed(own_parity());
  const WorldGroup group{members};
  OwnedComm made[3];
  MPI_Comm_create(MPI_COMM_WORLD, group, made[0].out());
  MPI_Comm_create_group(MPI_COMM_WORLD, group, 5, made[1].out());
  MPI_Comm_create_from_group(group, "halves", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, made[2].out());
  for (const OwnedComm& comm : made) expect_peers(comm, members);

  OwnedComm none[3];
  MPI_Comm_create(MPI_COMM_WORLD, MPI_GROUP_EMPTY, none[0].out());
  MPI_Comm_create_group(MPI_COMM_WORLD, MPI_GROUP_EMPTY, 5, none[1].out());
  MPI_Comm_create_from_group(MPI_GROUP_EMPTY, "none", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, none[2].out());
  for (const OwnedComm& comm : none) EXPECT_TRUE(comm.is_null());
}

TEST(Communicators, SplitByTypeWhereTheTypeMeansSomething) {
  const auto split = [](int type, MPI_Info info) {
    OwnedComm part;
    MPI_Comm_split_type(MPI_COMM_WORLD, type, -world.rank, info, part.out());
    return part.is_null() ? Ints{} : members_of(part);
  };
  const Ints ascending = ranks_of_this_host();
  const Ints host(ascending.rbegin(), ascending.rend());
  const char* resource = "mpi_hw_resource_type";
  EXPECT_TRUE(same(split(MPI_COMM_TYPE_SHARED, MPI_INFO_NULL), host));
  EXPECT_TRUE(same(split(MPI_COMM_TYPE_HW_GUIDED, OwnedInfo{resource, "mpi_shared_memory"}), host));
  EXPECT_TRUE(same(split(MPI_COMM_TYPE_HW_GUIDED, OwnedInfo{resource, "teapot"}), {}));
  EXPECT_TRUE(same(split(MPI_COMM_TYPE_RESOURCE_GUIDED, MPI_INFO_NULL), {}));
  EXPECT_TRUE(same(split(MPI_COMM_TYPE_RESOURCE_GUIDED, OwnedInfo{"mpi_pset_name", "mpi://teapot"}), {}));
  EXPECT_TRUE(same(split(MPI_UNDEFINED, MPI_INFO_NULL), {}));
  EXPECT_LT(std::ssize(split(MPI_COMM_TYPE_HW_UNGUIDED, MPI_INFO_NULL)), world.size);
}

TEST(Communicators, SplitByHardwareNameTheResourceThatDividedThem) {
  OwnedComm part;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_UNGUIDED, 0, MPI_INFO_NULL, part.out());
  std::string resource = "none";
  if (!part.is_null()) {
    MPI_Info hints = MPI_INFO_NULL;
    MPI_Comm_get_info(part, &hints);
    resource = take_value(hints, "mpi_hw_resource_type");
    ASSERT_FALSE(resource.empty());
  }
  OwnedComm again;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_GUIDED, 0,
                      OwnedInfo{"mpi_hw_resource_type", resource.c_str()}, again.out());
  EXPECT_TRUE(part.is_null() ? again.is_null() : compare(part, again) == MPI_CONGRUENT);
}

TEST(Communicators, SplitByHardwareWriteTheResourceIntoTheCallersInfo) {
  const OwnedInfo info{"mpi_hw_resource_type", "none"};
  OwnedComm part;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_UNGUIDED, 0, info, part.out());
  MPI_Info copy = MPI_INFO_NULL;
  MPI_Info_dup(info, &copy);
  EXPECT_EQ(take_value(copy, "mpi_hw_resource_type").starts_with("hwloc://"), !part.is_null());
}

TEST(Communicators, OfManyGenerationsKeepTheirMessagesApart) {
  std::vector<MPI_Comm> comms{MPI_COMM_WORLD};
  for (int number = 0; number < 120; ++number) {
    const MPI_Comm parent = comms[number % 3 == 0 ? number : number / 20];
    MPI_Comm& child = comms.emplace_back();
    if (number % 4 == 0) {
      MPI_Comm_split(parent, 0, 0, &child);
    } else {
      MPI_Comm_dup(parent, &child);
    }
  }
  expect_kept_apart(comms);
  for (std::size_t number = 1; number < comms.size(); ++number) MPI_Comm_free(&comms[number]);
}

// A young communicator has few spare context ids or none, so most of these must get theirs from rank 0.
TEST(Communicators, DuplicateWithoutBlockingBeyondTheirSpareContexts) {
  OwnedComm young;
  MPI_Comm_dup(MPI_COMM_WORLD, young.out());
  constexpr int count = 40;
  std::vector<MPI_Comm> twins(count);
  std::vector<MPI_Request> requests(count, MPI_REQUEST_NULL);
  // Each rank starts only after its right neighbour has, which would hang if starting waited.
  if (world.right != 0) MPI_Recv(nullptr, 0, MPI_INT, world.right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int number = 0; number < count; ++number) {
    if (number == 10 && world.rank != 0) MPI_Send(nullptr, 0, MPI_INT, world.left, 0, MPI_COMM_WORLD);
    if (number == 10) {
      MPI_Comm_dup(young, &twins[number]);
    } else {
      MPI_Comm_idup(young, &twins[number], &requests[number]);
    }
  }
  MPI_Waitall(count, requests.data(), MPI_STATUSES_IGNORE);
  expect_kept_apart(twins);
  expect_peers(twins.back(), world_ranks(0, 1));
  for (MPI_Comm& twin : twins) MPI_Comm_free(&twin);
}

TEST(Communicators, KeepTheirNamesAndHintsFromTheirDuplicates) {
  const auto name_of = [](MPI_Comm comm) {
    char name[MPI_MAX_OBJECT_NAME];
    int length = 0;
    MPI_Comm_get_name(comm, name, &length);
    return std::string(name, length);
  };
  const char* key = "mpi_assert_no_any_tag";
  const auto hint_of = [&](MPI_Comm comm) {
    MPI_Info hints = MPI_INFO_NULL;
    MPI_Comm_get_info(comm, &hints);
    return take_value(hints, key);
  };
  OwnedComm hinted;
  OwnedComm twin;
  MPI_Comm_dup_with_info(MPI_COMM_WORLD, OwnedInfo{key, "true"}, hinted.out());
  MPI_Comm_set_name(hinted, " solver  ");
  MPI_Comm_dup(hinted, twin.out());
  EXPECT_EQ(name_of(MPI_COMM_WORLD) + "," + name_of(hinted) + "," + name_of(twin), "MPI_COMM_WORLD, solver,");
  EXPECT_EQ(hint_of(hinted) + "," + hint_of(twin), "true,false");
  MPI_Comm_set_info(twin, OwnedInfo{key, "true"});
  EXPECT_EQ(hint_of(twin), "true");
}

TEST(Communicators, DisconnectOnlyOnceFreedRequestsAreDone) {
  constexpr int length = 500000;
  const Ints outgoing = pattern(length, world.rank);
  Ints incoming = blank(length);
  MPI_Comm twin = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &twin);
  MPI_Request requests[2];
  MPI_Irecv(incoming.data(), length, MPI_INT, world.left, 0, twin, &requests[0]);
  MPI_Isend(outgoing.data(), length, MPI_INT, world.right, 0, twin, &requests[1]);
  for (MPI_Request& request : requests) MPI_Request_free(&request);
  MPI_Comm_disconnect(&twin);
  EXPECT_EQ(twin, MPI_COMM_NULL);
  EXPECT_TRUE(same(incoming, pattern(length, world.left)));
}

const Precondition two_ranks{"InterCommunicators.*", [] { return world.size > 1; }};

class InterCommunicators : public testing::Test {
 protected:
  void SetUp() override { connect_even_and_odd(inter.out()); }

  OwnedComm inter;
};

TEST_F(InterCommunicators, JoinTwoGroupsThroughLeadersOrByName) {
  expect_peers(inter, other_parity());
  EXPECT_TRUE(same(members_of(inter), own_parity()));
  OwnedComm named;
  MPI_Intercomm_create_from_groups(WorldGroup{own_parity()}, 0, WorldGroup{other_parity()}, 0, "bridge",
                                   MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, named.out());
  expect_peers(named, other_parity());
  EXPECT_EQ(compare(inter, named), MPI_CONGRUENT);
  EXPECT_EQ(compare(inter, MPI_COMM_WORLD), MPI_UNEQUAL);
}

TEST_F(InterCommunicators, MergeWithTheLowGroupFirst) {
  for (const int high_parity : {0, 1}) {
    OwnedComm merged;
    MPI_Intercomm_merge(inter, world.rank % 2 == high_parity ? 1 : 0, merged.out());
    Ints wanted = world_ranks(1 - high_parity, 2);
    for (const int rank : world_ranks(high_parity, 2)) wanted.push_back(rank);
    expect_peers(merged, wanted);
  }
  OwnedComm either_way;
  MPI_Intercomm_merge(inter, 1, either_way.out());
  expect_peers(either_way, members_of(either_way));
}

TEST_F(InterCommunicators, SplitAndShrinkOnBothSides) {
  OwnedComm pair;
  MPI_Comm_split(inter, world.rank / 2, 0, pair.out());
  const int partner = world.rank ^ 1;
  ASSERT_EQ(pair.is_null(), partner >= world.size);
  if (!pair.is_null()) expect_peers(pair, {partner});

  OwnedComm backwards;
  MPI_Comm_create(inter, WorldGroup{reversed(own_parity())}, backwards.out());
  expect_peers(backwards, reversed(other_parity()));

  OwnedComm one_sided;
  MPI_Comm_create(inter, WorldGroup{world.rank % 2 == 0 ? own_parity() : Ints{}}, one_sided.out());
  EXPECT_TRUE(one_sided.is_null());
}

TEST_F(InterCommunicators, DuplicateWithAndWithoutBlocking) {
  OwnedComm twins[12];
  MPI_Request requests[12];
  for (int number = 0; number < 12; ++number) MPI_Comm_idup(inter, twins[number].out(), &requests[number]);
  MPI_Waitall(12, requests, MPI_STATUSES_IGNORE);
  for (const OwnedComm& twin : twins) {
    OwnedComm grandchild;
    MPI_Comm_dup(twin, grandchild.out());
    expect_peers(twin, other_parity());
    expect_peers(grandchild, other_parity());
  }
}

// Values are places in an array; a copy is the next place.
class CommAttributes : public testing::Test {
 protected:
  void SetUp() override {
    MPI_Comm_create_keyval(copy, erase, &key, this);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Comm_set_attr(comm, key, &places[0]);
  }

  void TearDown() override {
    result = MPI_SUCCESS;
    MPI_Comm_free(&comm);
    MPI_Comm_free_keyval(&key);
  }

  static int copy(MPI_Comm, int, void* fixture, void* value, void* copied, int* keep) {
    *static_cast<void**>(copied) = static_cast<char*>(value) + 1;
    *keep = 1;
    return static_cast<CommAttributes*>(fixture)->result;
  }

  static int erase(MPI_Comm, int, void* value, void* fixture) {
    auto& self = *static_cast<CommAttributes*>(fixture);
    self.erased.push_back(static_cast<int>(static_cast<char*>(value) - self.places));
    return self.result;
  }

  int place_on(MPI_Comm holder) const {
    char* value = nullptr;
    int found = 0;
    MPI_Comm_get_attr(holder, key, &value, &found);
    return found != 0 ? static_cast<int>(value - places) : untouched;
  }

  char places[8] = {};
  Ints erased;
  int result = MPI_SUCCESS;
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm comm = MPI_COMM_NULL;
};

TEST_F(CommAttributes, AreCopiedWhenADuplicateIsBegunAndNotBySplits) {
  {
    OwnedComm twin;
    OwnedComm part;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm_idup(comm, twin.out(), &request);
    MPI_Comm_set_attr(comm, key, &places[5]);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_split(comm, 0, 0, part.out());
    EXPECT_TRUE(same({place_on(comm), place_on(twin), place_on(part)}, {5, 1, untouched}));
  }
  MPI_Comm_delete_attr(comm, key);
  EXPECT_TRUE(same(erased, {0, 1, 5}));
  EXPECT_EQ(place_on(comm), untouched);
}

TEST_F(CommAttributes, WhoseCallbacksFailMakeTheCallFail) {
  result = MPI_ERR_OTHER;
  MPI_Comm twin = MPI_COMM_WORLD;
  EXPECT_TRUE(refused(MPI_Comm_dup(comm, &twin), MPI_ERR_OTHER, "copy callback"));
  EXPECT_EQ(twin, MPI_COMM_NULL);
  EXPECT_TRUE(refused(MPI_Comm_free(&comm), MPI_ERR_OTHER, "delete callback"));
  EXPECT_EQ(place_on(comm), 0);
}

TEST_F(CommAttributes, ThatArePredefinedCanBeReadButNotChanged) {
  int* largest_tag = nullptr;
  int found = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &largest_tag, &found);
  ASSERT_EQ(found, 1);
  MPI_Status status;
  MPI_Sendrecv_replace(&found, 1, MPI_INT, world.right, *largest_tag, world.left, MPI_ANY_TAG, comm, &status);
  EXPECT_TRUE(describes(status, world.left, *largest_tag, 1));
  EXPECT_TRUE(refused(MPI_Comm_set_attr(comm, MPI_TAG_UB, places), MPI_ERR_KEYVAL));
  EXPECT_TRUE(refused(MPI_Comm_delete_attr(comm, MPI_TAG_UB), MPI_ERR_KEYVAL));
}

}  // namespace
