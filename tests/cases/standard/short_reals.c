/* Reals of 16 bits are datatypes like any other: in reductions, accumulations and external32.
 * ranks: 3 */
#include <stdint.h>

#include "../expect.h"

enum { count = 1001 };

/* The bits of some numbers in one format. */
struct format {
  MPI_Datatype type;
  const char* name;
  uint16_t of_rank[3]; /* 1.5, -2 and 4 */
  uint16_t sum, product;
};

static void expect_reduction(const struct format* format, int rank, MPI_Op op, uint16_t wanted) {
  uint16_t numbers[count];
  for (int i = 0; i < count; i++) numbers[i] = format->of_rank[(rank + i) % 3];
  MPI_Allreduce(MPI_IN_PLACE, numbers, count, format->type, op, MPI_COMM_WORLD);
  for (int i = 0; i < count; i++) EXPECT_EQ(numbers[i], wanted);
}

static void expect_accumulation(const struct format* format, int rank) {
  uint16_t* total;
  MPI_Win window;
  MPI_Win_allocate(sizeof *total, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &total, &window);
  *total = 0;
  MPI_Win_fence(0, window);
  MPI_Accumulate(&format->of_rank[rank], 1, format->type, 0, 0, 1, format->type, MPI_SUM, window);
  MPI_Win_fence(0, window);
  EXPECT_EQ(*total, rank == 0 ? format->sum : 0);
  MPI_Win_free(&window);
}

static void check(struct format format, int rank) {
  char name[MPI_MAX_OBJECT_NAME];
  int length;
  MPI_Type_get_name(format.type, name, &length);
  EXPECT(strcmp(name, format.name) == 0);
  EXPECT(MPI_Type_f2c(MPI_Type_c2f(format.type)) == format.type);

  expect_reduction(&format, rank, MPI_SUM, format.sum);
  expect_reduction(&format, rank, MPI_PROD, format.product);
  expect_reduction(&format, rank, MPI_MIN, format.of_rank[1]);
  expect_reduction(&format, rank, MPI_MAX, format.of_rank[2]);
  expect_accumulation(&format, rank);

  unsigned char packed[2];
  MPI_Aint position = 0;
  MPI_Pack_external("external32", &format.sum, 1, format.type, packed, sizeof packed, &position);
  EXPECT_EQ(packed[0] << 8 | packed[1], format.sum);

  uint16_t bits = 0;
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  EXPECT_EQ(MPI_Allreduce(MPI_IN_PLACE, &bits, 1, format.type, MPI_BOR, MPI_COMM_SELF), MPI_ERR_OP);
}

int main(void) {
  int rank;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  check((struct format){MPIX_C_FLOAT16, "MPIX_C_FLOAT16", {0x3e00, 0xc000, 0x4400}, 0x4300, 0xca00}, rank);
#ifndef MPICH /* Debian's has no more. */
  check((struct format){MPIX_BFLOAT16, "MPIX_BFLOAT16", {0x3fc0, 0xc000, 0x4080}, 0x4060, 0xc140}, rank);

  const uint16_t own[2] = {0x3c00, 0x4000}; /* 1 + 2i */
  uint16_t result[2];
  MPI_Allreduce(own, result, 1, MPIX_C_SHORT_FLOAT_COMPLEX, MPI_SUM, MPI_COMM_WORLD);
  EXPECT(result[0] == 0x4200 && result[1] == 0x4600); /* 3 + 6i */
  MPI_Allreduce(own, result, 1, MPIX_CXX_SHORT_FLOAT_COMPLEX, MPI_PROD, MPI_COMM_WORLD);
  EXPECT(result[0] == 0xc980 && result[1] == 0xc000); /* -11 - 2i */
#endif
  return MPI_Finalize();
}
