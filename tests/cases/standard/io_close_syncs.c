/* MPI_File_close does what MPI_File_sync does, so a checkpoint that was closed survives a power cut, and
 * reports a failure on all ranks. It spares the disk where nothing is to be saved, or where a hint says so.
 * ranks: 1 3 */
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../expect.h"

static int rank, flushes, flush_error;

/* Takes the place of the C library's fsync, for Tessera too. */
int fsync(int descriptor) {
  flushes++;
  errno = flush_error;
  return flush_error != 0 ? -1 : (int)syscall(SYS_fsync, descriptor);
}

static MPI_File open_with(int mode, MPI_Info hints) {
  MPI_File file;
  EXPECT_EQ(MPI_File_open(MPI_COMM_WORLD, "state", mode, hints, &file), MPI_SUCCESS);
  return file;
}

static MPI_File written(int mode, MPI_Info hints) {
  MPI_File file = open_with(MPI_MODE_CREATE | MPI_MODE_WRONLY | mode, hints);
  EXPECT_EQ(MPI_File_write_at(file, rank, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_SUCCESS);
  return file;
}

static int flushes_in_closing(MPI_File file) {
  flushes = 0;
  EXPECT_EQ(MPI_File_close(&file), MPI_SUCCESS);
  return flushes;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  EXPECT_EQ(flushes_in_closing(written(0, MPI_INFO_NULL)), 1);
  EXPECT_EQ(flushes_in_closing(open_with(MPI_MODE_RDONLY, MPI_INFO_NULL)), 0);
  EXPECT_EQ(flushes_in_closing(open_with(MPI_MODE_RDWR, MPI_INFO_NULL)), 0);

  MPI_File file = written(0, MPI_INFO_NULL);
  MPI_File_sync(file);
  EXPECT_EQ(flushes_in_closing(file), 0);

  file = open_with(MPI_MODE_RDWR, MPI_INFO_NULL);
  MPI_File_set_size(file, 1);
  EXPECT_EQ(flushes_in_closing(file), rank == 0);
  file = open_with(MPI_MODE_RDWR, MPI_INFO_NULL);
  MPI_File_preallocate(file, 100);
  EXPECT_EQ(flushes_in_closing(file), rank == 0);

  MPI_Info hints;
  MPI_Info_create(&hints);
  MPI_Info_set(hints, "sync_on_close", "false");
  EXPECT_EQ(flushes_in_closing(written(0, hints)), 0);
  file = written(0, MPI_INFO_NULL);
  MPI_File_set_info(file, hints);
  EXPECT_EQ(flushes_in_closing(file), 0);
  MPI_Info_free(&hints);

  flush_error = EINVAL; /* The file system cannot sync at all. */
  EXPECT_EQ(flushes_in_closing(written(0, MPI_INFO_NULL)), 1);
  flush_error = rank == 0 ? ENOSPC : 0;
  file = written(0, MPI_INFO_NULL);
  int error_class = MPI_SUCCESS;
  MPI_Error_class(MPI_File_close(&file), &error_class);
  EXPECT_EQ(error_class, MPI_ERR_NO_SPACE);

  EXPECT_EQ(flushes_in_closing(written(MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL)), 0);
  return MPI_Finalize();
}
