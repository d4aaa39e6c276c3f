/* Starts MPI, and shares a communicator and a status with _sentinels.f90. */
#include "../expect.h"

void in_fortran(MPI_Fint* comm, MPI_Fint* status);

int main(void) {
  MPI_Comm copy;
  MPI_Init(NULL, NULL);
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  MPI_Fint handle = MPI_Comm_c2f(copy), integers[8];
  in_fortran(&handle, integers);

  MPI_Status status;
  int count;
  MPI_Status_f2c(integers, &status);
  MPI_Get_count(&status, MPI_INT, &count);
  EXPECT(status.MPI_TAG == 7 && count == 1 && MPI_Comm_f2c(handle) == copy);
  return MPI_Finalize();
}
