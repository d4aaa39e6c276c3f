/* Threads that use MPI side by side. The argument names the scenario. */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "../expect.h"

static atomic_int stage;
static int rank;

static MPI_Comm open_session(MPI_Session* session, const char* set) {
  MPI_Group group;
  MPI_Comm comm;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session);
  MPI_Group_from_session_pset(*session, set, &group);
  MPI_Comm_create_from_group(group, "library", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Group_free(&group);
  return comm;
}

static void close_session(MPI_Session* session, MPI_Comm* comm) {
  MPI_Comm_free(comm);
  MPI_Session_finalize(session);
}

static void* use_sessions(void* unused) {
  for (int round = 0; round < 50; round++) {
    MPI_Session session;
    MPI_Comm comm = open_session(&session, "mpi://SELF");
    for (int sent = 0, got = -1; sent < 300; sent++) {
      MPI_Sendrecv(&sent, 1, MPI_INT, 0, 0, &got, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
      EXPECT_EQ(got, sent);
    }
    close_session(&session, &comm);
  }
  stage = 1;
  return unused;
}

static void* use_sessions_soon(void* unused) {
  usleep(20000);
  return use_sessions(unused);
}

/* The main thread is nearly always inside a call when the first session is opened. */
static void sessions_beside_world(int level) {
  enum { MESSAGES = 20000 };
  static int sent[MESSAGES], got[MESSAGES];
  static MPI_Request requests[2 * MESSAGES];
  int provided = 0;
  pthread_t thread;
  MPI_Init_thread(NULL, NULL, level, &provided);
  for (int i = 0; i < MESSAGES; i++) {
    sent[i] = i;
    MPI_Recv_init(&got[i], 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[i]);
    MPI_Send_init(&sent[i], 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[MESSAGES + i]);
  }
  pthread_create(&thread, NULL, use_sessions_soon, NULL);
  while (stage == 0) {
    MPI_Startall(2 * MESSAGES, requests);
    MPI_Waitall(2 * MESSAGES, requests, MPI_STATUSES_IGNORE);
    EXPECT(memcmp(sent, got, sizeof got) == 0);
    got[MESSAGES - 1] = 0;
  }
  pthread_join(thread, NULL);
  for (int i = 0; i < 2 * MESSAGES; i++) MPI_Request_free(&requests[i]);
  MPI_Finalize();
}

/* One thread's first session often meets the other's last. */
static void sessions_beside_sessions(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, use_sessions, NULL);
  use_sessions(NULL);
  pthread_join(thread, NULL);
}

static void* meet_in_session(void* unused) {
  MPI_Session session;
  if (rank == 0) sleep(2);
  MPI_Comm comm = open_session(&session, "mpi://WORLD");
  close_session(&session, &comm);
  return unused;
}

/* Both main threads wait, until a thread of rank 0 that is outside MPI opens its session. */
static void late_session(void) {
  int provided = 0;
  pthread_t thread;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) pthread_create(&thread, NULL, meet_in_session, NULL);
  if (rank == 1) meet_in_session(NULL);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) pthread_join(thread, NULL);
  MPI_Finalize();
}

int main(int argc, char** argv) {
  const char* scenario = argv[argc - 1];
  if (strcmp(scenario, "single") == 0) {
    sessions_beside_world(MPI_THREAD_SINGLE);
  } else if (strcmp(scenario, "funneled") == 0) {
    sessions_beside_world(MPI_THREAD_FUNNELED);
  } else if (strcmp(scenario, "sessions") == 0) {
    sessions_beside_sessions();
  } else {
    EXPECT(strcmp(scenario, "late_session") == 0);
    late_session();
  }
  return 0;
}
