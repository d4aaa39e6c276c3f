/* Writes each named file from all ranks, reads it back, and prints two of its hints. */
#include "../expect.h"

static void print_hint(MPI_Info info, const char* key) {
  char value[MPI_MAX_INFO_VAL] = "none";
  int length = sizeof value, found = 0;
  MPI_Info_get_string(info, key, &length, value, &found);
  printf("%s=%s\n", key, value);
}

int main(int argc, char** argv) {
  int rank, size;
  MPI_Info info;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  for (int index = 1; index < argc; index++) {
    int got = -1;
    MPI_File file;
    MPI_Info_create(&info);
    MPI_Info_set(info, "striping_unit", "300000");
    MPI_File_open(MPI_COMM_WORLD, argv[index], MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_UNIQUE_OPEN, info,
                  &file);
    MPI_Info_free(&info);
    MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_File_read_at_all(file, (size - 1 - rank) * (MPI_Offset)sizeof got, &got, 1, MPI_INT,
                         MPI_STATUS_IGNORE);
    EXPECT_EQ(got, size - 1 - rank);
    MPI_File_get_info(file, &info);
    if (rank == size - 1) print_hint(info, "striping_unit");
    if (rank == size - 1) print_hint(info, "cb_buffer_size");
    MPI_Info_free(&info);
    MPI_File_close(&file);
  }
  return MPI_Finalize();
}
