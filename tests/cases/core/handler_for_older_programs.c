/* An error without a communicator goes to the handler of MPI_COMM_WORLD for as long as the program has set
 * only that one. This is the project's policy, for programs written before MPI-4.0.
 * ranks: 1 */
#include "../expect.h"

static MPI_Comm raised_on = MPI_COMM_NULL;

static void record(MPI_Comm* comm, int* code, ...) {
  EXPECT(*code != MPI_SUCCESS);
  raised_on = *comm;
}

int main(void) {
  MPI_Errhandler handler;
  int size;
  MPI_Init(NULL, NULL);
  MPI_Comm_create_errhandler(record, &handler);

  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  MPI_Type_size(MPI_DATATYPE_NULL, &size);
  EXPECT(raised_on == MPI_COMM_WORLD);

  MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
  MPI_Type_size(MPI_DATATYPE_NULL, &size);
  EXPECT(raised_on == MPI_COMM_SELF);

  MPI_Errhandler_free(&handler);
  return MPI_Finalize();
}
