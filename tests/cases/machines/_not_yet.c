/* The argument is the rank. Rank 1 starts only after rank 0 has been told that its address is not there yet.
 */
#include <tessera/job.h>
#include <unistd.h>

#include "../pace.h"

extern const tessera_job_services* job;

int main(int argc, char** argv) {
  const int is_late = atoi(argv[argc - 1]);
  if (is_late) await("asked");
  MPI_Session session;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  if (!is_late) {
    const void* value = NULL;
    size_t bytes = 0;
    int outcome = job->try_lookup(1, "long", &value, &bytes);
    EXPECT_EQ(outcome, TESSERA_NOT_YET);
    mark("asked");
    for (; outcome == TESSERA_NOT_YET; usleep(1000)) outcome = job->try_lookup(1, "long", &value, &bytes);
    EXPECT_EQ(outcome, MPI_SUCCESS);
    EXPECT_EQ(bytes, 70000);
    EXPECT_EQ(job->try_lookup(1, "absent", &value, &bytes), MPI_ERR_NAME);
    mark("answered");
  }
  await("answered");
  MPI_Session_finalize(&session);
  return 0;
}
