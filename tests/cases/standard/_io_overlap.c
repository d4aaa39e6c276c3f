/* The program's own pread and pwrite let no data move until it opens a gate, so each nonblocking call must
 * return before its data has moved. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../expect.h"

enum { BYTES = 1 << 20 };

static atomic_int is_open;
static atomic_int calls_ended;

static ssize_t through_gate(long call, int descriptor, const void* data, size_t bytes, off_t offset) {
  while (bytes == BYTES && !is_open) usleep(1000);
  const ssize_t moved = syscall(call, descriptor, data, bytes, offset);
  calls_ended += bytes == BYTES;
  return moved;
}

ssize_t pread(int descriptor, void* data, size_t bytes, off_t offset) {
  return through_gate(SYS_pread64, descriptor, data, bytes, offset);
}

ssize_t pwrite(int descriptor, const void* data, size_t bytes, off_t offset) {
  return through_gate(SYS_pwrite64, descriptor, data, bytes, offset);
}

static void* open_gate_after(void* microseconds) {
  usleep((useconds_t)(size_t)microseconds);
  is_open = 1;
  return NULL;
}

static char written[BYTES], read_back[BYTES];

static void data_moves_while_the_program_makes_no_call(MPI_File file) {
  MPI_Request request;
  MPI_Status status;
  int is_done = 1, count = 0;
  memset(written, 'a', BYTES);
  MPI_File_iwrite_at(file, 0, written, BYTES, MPI_CHAR, &request);
  MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
  EXPECT(!is_done);
  EXPECT_EQ(MPI_Cancel(&request), MPI_SUCCESS);
  is_open = 1;
  while (calls_ended == 0) usleep(1000);
  MPI_Wait(&request, &status);
  MPI_Get_count(&status, MPI_CHAR, &count);
  EXPECT_EQ(count, BYTES);
}

/* The read takes longer than the time after which a deadlock would be reported. */
static void a_slow_read_is_waited_for(MPI_File file) {
  MPI_Request request;
  pthread_t opener;
  is_open = 0;
  MPI_File_iread_at(file, 0, read_back, BYTES, MPI_CHAR, &request);
  pthread_create(&opener, NULL, open_gate_after, (void*)2500000);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  pthread_join(opener, NULL);
  EXPECT(memcmp(written, read_back, BYTES) == 0);
}

static void later_calls_come_after_it(MPI_File* file) {
  for (int way = 0; way < 5; way++) {
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Offset size = 0;
    pthread_t opener;
    char last = 0;
    const MPI_Offset end = (MPI_Offset)(way + 2) * BYTES;
    const int calls_before = calls_ended;
    is_open = 0;
    MPI_File_iwrite_at(*file, end - BYTES, written, BYTES, MPI_CHAR, &requests[0]);
    pthread_create(&opener, NULL, open_gate_after, (void*)50000);
    if (way == 0) MPI_File_read_at(*file, end - 1, &last, 1, MPI_CHAR, MPI_STATUS_IGNORE);
    if (way == 1) MPI_File_read_at_all(*file, end - 1, &last, 1, MPI_CHAR, MPI_STATUS_IGNORE);
    if (way == 2) MPI_File_iread_at(*file, end - 1, &last, 1, MPI_CHAR, &requests[1]);
    if (way == 3) MPI_File_get_size(*file, &size);
    if (way == 4) MPI_File_close(file);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    EXPECT_EQ(calls_ended, calls_before + 1);
    EXPECT(way == 4 || last == 'a' || size == end);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    pthread_join(opener, NULL);
  }
}

int main(int argc, char** argv) {
  MPI_File file;
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_File_open(MPI_COMM_SELF, "data", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                MPI_INFO_NULL, &file);
  data_moves_while_the_program_makes_no_call(file);
  a_slow_read_is_waited_for(file);
  later_calls_come_after_it(&file);
  return MPI_Finalize();
}
