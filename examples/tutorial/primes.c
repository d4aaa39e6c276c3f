/* Counts the primes below 6,000,000 by trial division.
 *
 * Each rank takes one range of the numbers. Larger numbers cost more, so the last rank has the most work, as
 * the tutorial's profile shows.
 *
 *     mpicc -g -O2 primes.c -o primes && mpiexec --profile -n 2 ./primes
 */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>

static const long limit = 6000000;

static bool is_prime(int number) {
  for (int divisor = 2; divisor * divisor <= number; ++divisor)
    if (number % divisor == 0) return false;
  return number >= 2;
}

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  int found = 0;
  for (long number = limit * rank / size; number < limit * (rank + 1) / size; ++number)
    found += is_prime((int)number);

  int total = 0;
  MPI_Allreduce(&found, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("There are %d primes below %ld\n", total, limit);
  MPI_Finalize();
  return 0;
}
