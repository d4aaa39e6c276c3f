/* striped [KEY VALUE]...: opens "data" with the hints, writes interleaved ints in three collective calls that
 * begin anywhere in a stripe, reads them back, and prints the hints that are in effect. */
#include "../expect.h"

enum { CALLS = 3, COUNT = 70001 };

int main(int argc, char** argv) {
  static int values[CALLS * COUNT];
  int rank, size;
  MPI_Info info;
  MPI_File file;
  MPI_Datatype spaced;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_Info_create(&info);
  for (int index = 1; index + 1 < argc; index += 2) MPI_Info_set(info, argv[index], argv[index + 1]);
  const int exclusive = getenv("EXCLUSIVE") != NULL ? MPI_MODE_EXCL : 0;
  MPI_File_open(MPI_COMM_WORLD, "lustre:data", MPI_MODE_CREATE | MPI_MODE_RDWR | exclusive, info, &file);
  MPI_Info_free(&info);
  MPI_Type_create_resized(MPI_INT, 0, size * (MPI_Aint)sizeof(int), &spaced);
  MPI_Type_commit(&spaced);
  MPI_File_set_view(file, rank * (MPI_Offset)sizeof(int), MPI_INT, spaced, "native", MPI_INFO_NULL);

  for (int index = 0; index < CALLS * COUNT; index++) values[index] = index * size + rank;
  for (int first = 0; first < CALLS * COUNT; first += COUNT)
    MPI_File_write_all(file, &values[first], COUNT, MPI_INT, MPI_STATUS_IGNORE);
  memset(values, 0, sizeof values);
  MPI_File_read_at_all(file, 5, &values[5], CALLS * COUNT - 5, MPI_INT, MPI_STATUS_IGNORE);
  for (int index = 5; index < CALLS * COUNT; index++) EXPECT_EQ(values[index], index * size + rank);

  MPI_File_get_info(file, &info);
  const char* keys[] = {"striping_unit", "striping_factor", "cb_nodes", "cb_buffer_size"};
  for (int index = 0; rank == size - 1 && index < 4; index++) {
    char value[MPI_MAX_INFO_VAL] = "none";
    int length = sizeof value, found = 0;
    MPI_Info_get_string(info, keys[index], &length, value, &found);
    printf("%s=%s%c", keys[index], value, index < 3 ? ' ' : '\n');
  }
  MPI_Info_free(&info);
  MPI_Type_free(&spaced);
  MPI_File_close(&file);
  return MPI_Finalize();
}
