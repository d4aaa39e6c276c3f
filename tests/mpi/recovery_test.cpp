// The calls of mpi-ext.h where nobody dies.
#include <mpi-ext.h>

#include "support/support.hpp"

namespace {

TEST(Recovery, RevokingEndsReceivesSendsAndCollectivesOnAllRanks) {
  const ErrorsReturn errors_return;
  OwnedComm doomed;
  MPI_Comm_dup(MPI_COMM_WORLD, doomed.out());
  Ints data = pattern(100000, world.rank);
  int value = 0;
  MPI_Request requests[2];
  MPI_Isend(data.data(), 100000, MPI_INT, world.right, 1, doomed, &requests[0]);
  MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 2, doomed, &requests[1]);
  MPI_Barrier(MPI_COMM_WORLD);
  if (world.rank == world.size - 1) MPIX_Comm_revoke(doomed);

  EXPECT_TRUE(refused(MPI_Wait(&requests[1], MPI_STATUS_IGNORE), MPIX_ERR_REVOKED));
  const int sent = MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  EXPECT_TRUE(sent == MPI_SUCCESS || sent == MPIX_ERR_REVOKED);
  EXPECT_TRUE(refused(MPI_Send(&value, 1, MPI_INT, 0, 0, doomed), MPIX_ERR_REVOKED));
  EXPECT_TRUE(refused(MPI_Barrier(doomed), MPIX_ERR_REVOKED));
  MPIX_Comm_is_revoked(MPI_COMM_WORLD, &value);
  EXPECT_EQ(value, 0);

  OwnedComm shrunk;
  ASSERT_EQ(MPIX_Comm_shrink(doomed, shrunk.out()), MPI_SUCCESS);
  EXPECT_EQ(members_of(shrunk), world_ranks(0, 1));
  EXPECT_EQ(MPI_Barrier(shrunk), MPI_SUCCESS);
}

TEST(Recovery, ARevokedCommunicatorRefusesEvenTheNullProcess) {
  const ErrorsReturn errors_return;
  OwnedComm doomed;
  MPI_Comm_dup(MPI_COMM_SELF, doomed.out());
  MPIX_Comm_revoke(doomed);
  int value = 0;
  for (const int peer : {0, MPI_PROC_NULL}) {
    EXPECT_TRUE(refused(MPI_Send(&value, 1, MPI_INT, peer, 0, doomed), MPIX_ERR_REVOKED));
    EXPECT_TRUE(refused(MPI_Bsend(&value, 1, MPI_INT, peer, 0, doomed), MPIX_ERR_REVOKED));
    EXPECT_TRUE(refused(MPI_Recv(&value, 1, MPI_INT, peer, 0, doomed, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED));
    EXPECT_TRUE(refused(MPI_Probe(peer, 0, doomed, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED));
  }
}

TEST(Recovery, RevokingTheResultOfAFailedIdupLeavesOtherCommunicatorsAlone) {
  const ErrorsReturn errors_return;
  OwnedComm doomed;
  MPI_Comm_dup(MPI_COMM_WORLD, doomed.out());
  MPIX_Comm_revoke(doomed);

  OwnedComm twin;
  MPI_Request request = MPI_REQUEST_NULL;
  ASSERT_EQ(MPI_Comm_idup(doomed, twin.out(), &request), MPI_SUCCESS);
  EXPECT_TRUE(refused(MPI_Wait(&request, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED));
  MPIX_Comm_revoke(twin);
  EXPECT_EQ(MPI_Barrier(MPI_COMM_WORLD), MPI_SUCCESS);
}

TEST(Recovery, AgreementsThatOverlapEachGiveTheAndOfTheirOwnFlags) {
  constexpr int count = 10;
  int flags[count];
  MPI_Request requests[count];
  for (int place = 0; place < count; ++place) {
    flags[place] = ~(1 << (place + world.rank));
    MPIX_Comm_iagree(MPI_COMM_WORLD, &flags[place], &requests[place]);
  }
  MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
  for (int place = 0; place < count; ++place) EXPECT_EQ(flags[place], ~(((1 << world.size) - 1) << place));
}

}  // namespace
