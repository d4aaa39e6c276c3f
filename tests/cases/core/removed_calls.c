/* A program that uses the calls which MPI-3.0 removed still compiles and works. This is the project's policy.
 * ranks: 1 */
#include "../expect.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static void expect_bounds(MPI_Datatype type, MPI_Aint lower, MPI_Aint upper) {
  MPI_Aint found;
  MPI_Type_lb(type, &found);
  EXPECT_EQ(found, lower);
  MPI_Type_ub(type, &found);
  EXPECT_EQ(found, upper);
  MPI_Type_extent(type, &found);
  EXPECT_EQ(found, upper - lower);
  MPI_Type_free(&type);
}

static int errors = 0;

static void count_error(MPI_Comm* comm, int* code, ...) {
  EXPECT(*comm == MPI_COMM_WORLD && *code == MPI_ERR_OTHER);
  errors++;
}

int main(void) {
  const int lengths[] = {1, 2};
  const MPI_Aint places[] = {8, 32};
  const MPI_Datatype types[] = {MPI_INT, MPI_DOUBLE};
  MPI_Datatype type;
  MPI_Errhandler made, found;
  MPI_Aint address;
  MPI_Init(NULL, NULL);

  MPI_Type_hvector(2, 3, 40, MPI_INT, &type);
  expect_bounds(type, 0, 52);
  MPI_Type_hindexed(2, lengths, places, MPI_INT, &type);
  expect_bounds(type, 8, 40);
  MPI_Type_struct(2, lengths, places, types, &type);
  expect_bounds(type, 8, 48);
  MPI_Address(lengths, &address);
  EXPECT_EQ(address, (MPI_Aint)lengths);

  MPI_Errhandler_create(count_error, &made);
  MPI_Errhandler_set(MPI_COMM_WORLD, made);
  MPI_Errhandler_get(MPI_COMM_WORLD, &found);
  EXPECT(found == made);
  MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_OTHER);
  EXPECT_EQ(errors, 1);
  MPI_Errhandler_free(&made);
  MPI_Errhandler_free(&found);
  return MPI_Finalize();
}
