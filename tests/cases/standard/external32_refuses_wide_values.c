/* A long or a wchar_t is narrower in external32 than in memory. A value that does not fit is an error in
 * packing and in every kind of write, and is not cut. ranks: 1 2 */
#include <limits.h>
#include <wchar.h>

#include "../expect.h"

static int pack(const void* value, MPI_Datatype type) {
  char packed[16];
  MPI_Aint position = 0;
  return class_of(MPI_Pack_external("external32", value, 1, type, packed, sizeof packed, &position));
}

int main(int argc, char** argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);

  EXPECT_EQ(pack(&(long){INT_MAX}, MPI_LONG), MPI_SUCCESS);
  EXPECT_EQ(pack(&(long){INT_MIN}, MPI_LONG), MPI_SUCCESS);
  EXPECT_EQ(pack(&(unsigned long){UINT_MAX}, MPI_UNSIGNED_LONG), MPI_SUCCESS);
  EXPECT_EQ(pack(&(wchar_t){0xffff}, MPI_WCHAR), MPI_SUCCESS);
  EXPECT_EQ(pack(&(long){LONG_MIN}, MPI_INT64_T), MPI_SUCCESS);
  EXPECT_EQ(pack(&(long){INT_MAX + 1L}, MPI_LONG), MPI_ERR_CONVERSION);
  EXPECT_EQ(pack(&(long){INT_MIN - 1L}, MPI_LONG), MPI_ERR_CONVERSION);
  EXPECT_EQ(pack(&(unsigned long){UINT_MAX + 1UL}, MPI_UNSIGNED_LONG), MPI_ERR_CONVERSION);
  EXPECT_EQ(pack(&(unsigned long){ULONG_MAX}, MPI_UNSIGNED_LONG), MPI_ERR_CONVERSION);
  EXPECT_EQ(pack(&(wchar_t){0x10000}, MPI_WCHAR), MPI_ERR_CONVERSION);
  EXPECT_EQ(pack((long[]){1L << 40, 0}, MPI_LONG_INT), MPI_ERR_CONVERSION);

  MPI_File file;
  MPI_Datatype spaced;
  MPI_Type_vector(4, 1, size, MPI_LONG, &spaced);
  MPI_Type_commit(&spaced);
  MPI_File_open(MPI_COMM_WORLD, "longs", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                MPI_INFO_NULL, &file);
  MPI_File_set_view(file, 4L * rank, MPI_LONG, spaced, "external32", MPI_INFO_NULL);
  MPI_Type_free(&spaced);
  const long values[] = {1, 2, 3, rank == 0 ? (1L << 32) + 4 : 4};
  EXPECT_EQ(class_of(MPI_File_write_at(file, 0, values, 4, MPI_LONG, MPI_STATUS_IGNORE)),
            rank == 0 ? MPI_ERR_CONVERSION : MPI_SUCCESS);
  EXPECT_EQ(class_of(MPI_File_write_at_all(file, 0, values, 4, MPI_LONG, MPI_STATUS_IGNORE)),
            MPI_ERR_CONVERSION);
  long found = 0;
  MPI_File_read_at(file, 3, &found, 1, MPI_LONG, MPI_STATUS_IGNORE);
  EXPECT_EQ(found, rank == 0 ? 0 : 4);
  MPI_File_close(&file);
  return MPI_Finalize();
}
