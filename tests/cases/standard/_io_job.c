/* usage: io_job FILE {collective|independent|shared|crash} INTS
 * Each rank writes that many ints, interleaved with the others', and reads them back. Every rank says how
 * that went. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int rank, size;

static int interleaved(MPI_File file, int collective, int* data, int count) {
  MPI_Datatype spaced;
  MPI_Type_create_resized(MPI_INT, 0, 4L * size, &spaced);
  MPI_Type_commit(&spaced);
  MPI_File_set_view(file, 4L * rank, MPI_INT, spaced, "native", MPI_INFO_NULL);
  MPI_Type_free(&spaced);
  int code = (collective ? MPI_File_write_at_all : MPI_File_write_at)(file, 0, data, count, MPI_INT,
                                                                      MPI_STATUS_IGNORE);
  if (code == MPI_SUCCESS) code = MPI_File_sync(file);
  if (code != MPI_SUCCESS) return code;
  memset(data, 0xff, sizeof(int) * count);
  MPI_Status status;
  code = (collective ? MPI_File_read_at_all : MPI_File_read_at)(file, 0, data, count, MPI_INT, &status);
  int got = 0;
  MPI_Get_count(&status, MPI_INT, &got);
  return code == MPI_SUCCESS && got != count ? MPI_ERR_TRUNCATE : code;
}

/* The ints land in any order, but each once. */
static int at_shared_pointer(MPI_File file, int* data, int count) {
  for (int index = 0; index < count; ++index) {
    const int code = MPI_File_write_shared(file, &data[index], 1, MPI_INT, MPI_STATUS_IGNORE);
    if (code != MPI_SUCCESS) return code;
  }
  MPI_File_sync(file);
  memset(data, 0xff, sizeof(int) * count);
  for (int index = 0, value = 0; index < count * size; ++index) {
    MPI_File_read(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    if (value % size == rank) data[value / size] = value;
  }
  return MPI_SUCCESS;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  signal(SIGXFSZ, SIG_IGN);
  const int count = (int)strtol(argv[3], NULL, 10);
  int* data = malloc(sizeof(int) * count);
  for (int index = 0; index < count; ++index) data[index] = index * size + rank;

  MPI_File file;
  int code = MPI_File_open(MPI_COMM_WORLD, argv[1],
                           MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  if (strcmp(argv[2], "crash") == 0 && rank == 0) _Exit(1);
  if (code == MPI_SUCCESS) {
    code = strcmp(argv[2], "shared") == 0
               ? at_shared_pointer(file, data, count)
               : interleaved(file, strcmp(argv[2], "collective") == 0, data, count);
    MPI_File_close(&file);
  }
  int wrong = 0, length = 0;
  for (int index = 0; index < count; ++index) wrong += data[index] != index * size + rank;
  char text[MPI_MAX_ERROR_STRING];
  MPI_Error_string(code, text, &length);
  printf("rank %d: %d wrong, %s\n", rank, wrong, text);
  free(data);
  return MPI_Finalize();
}
