/* A darray spans the whole global array, a resized extent survives nesting unpadded, and a struct
 * is padded to its alignment. An empty type's zero bounds are this project's policy.
 * ranks: 1 */
#include "../expect.h"

static void expect_shape(MPI_Datatype type, int size, int lb, int extent) {
  MPI_Aint actual_lb, actual_extent;
  int actual_size;
  MPI_Type_size(type, &actual_size);
  MPI_Type_get_extent(type, &actual_lb, &actual_extent);
  EXPECT_EQ(actual_size, size);
  EXPECT_EQ(actual_lb, lb);
  EXPECT_EQ(actual_extent, extent);
  MPI_Type_free(&type);
}

int main(void) {
  static const int owned[4][8] = {
      {0, 1, 4, 5, 16, 17, 20, 21}, {2, 3, 6, 7, 18, 19, 22, 23}, {8, 9, 12, 13}, {10, 11, 14, 15}};
  const int unit = sizeof(int);
  MPI_Datatype type, odd;
  int cells[24], got[8];
  MPI_Init(NULL, NULL);
  for (int i = 0; i < 24; i++) cells[i] = i;
  for (int owner = 0; owner < 4; owner++) {
    int count = owner < 2 ? 8 : 4;
    MPI_Type_create_darray(4, owner, 2, (int[]){6, 4}, (int[]){MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK},
                           (int[]){2, 2}, (int[]){2, 2}, MPI_ORDER_C, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Sendrecv(cells, 1, type, 0, 0, got, 8, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    for (int i = 0; i < count; i++) EXPECT_EQ(got[i], owned[owner][i]);
    expect_shape(type, count * unit, 0, 24 * unit);
  }

  MPI_Type_create_resized(MPI_INT, 0, 6, &odd);
  for (int copies = 1; copies <= 3; copies++) {
    MPI_Type_contiguous(copies, odd, &type);
    expect_shape(type, copies * unit, 0, copies * 6);
  }
  MPI_Type_free(&odd);

  struct padded {
    double real;
    char letter;
  };
  MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, sizeof(double)},
                         (MPI_Datatype[]){MPI_DOUBLE, MPI_CHAR}, &type);
  expect_shape(type, sizeof(double) + 1, 0, sizeof(struct padded));
  MPI_Type_indexed(2, (int[]){0, 1}, (int[]){-50, 3}, MPI_INT, &type);
  expect_shape(type, unit, 3 * unit, unit);
  MPI_Type_contiguous(0, MPI_INT, &type);
  expect_shape(type, 0, 0, 0);
  MPI_Type_indexed(1, (int[]){0}, (int[]){5}, MPI_INT, &type);
  expect_shape(type, 0, 0, 0);
  return MPI_Finalize();
}
