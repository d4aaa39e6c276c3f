/* Each of the ten predefined operations on each C integer type agrees with C's own arithmetic,
 * including for unsigned values with the top bit set and for true values other than 1.
 * ranks: 2 3 5 */
#include <stdint.h>
#include "../expect.h"

enum { COUNT = 131 };
static int rank, size;

/* Sums and products use small values so that they cannot overflow. */
static int value(int op, int r, int i) { return op < 2 ? (i >> r) % 3 : (i * (2 * r + 3) + r) % 7 - 3; }

#define CHECK(T, type)                                             \
  for (int op = 0; op < 10; op++) {                                \
    T in[COUNT], out[COUNT];                                       \
    for (int i = 0; i < COUNT; i++) in[i] = (T)value(op, rank, i); \
    MPI_Allreduce(in, out, COUNT, type, ops[op], MPI_COMM_WORLD);  \
    for (int i = 0; i < COUNT; i++) {                              \
      T a = (T)value(op, 0, i);                                    \
      for (int r = 1; r < size; r++) {                             \
        T b = (T)value(op, r, i);                                  \
        a = op == 0   ? a + b                                      \
            : op == 1 ? a * b                                      \
            : op == 2 ? (a < b ? a : b)                            \
            : op == 3 ? (a > b ? a : b)                            \
            : op == 4 ? a & b                                      \
            : op == 5 ? a | b                                      \
            : op == 6 ? a ^ b                                      \
            : op == 7 ? a && b                                     \
            : op == 8 ? a || b                                     \
                      : !a != !b;                                  \
      }                                                            \
      if (op < 7)                                                  \
        EXPECT_EQ(out[i], a);                                      \
      else                                                         \
        EXPECT_EQ(!!out[i], a);                                    \
    }                                                              \
  }

int main(void) {
  const MPI_Op ops[] = {MPI_SUM, MPI_PROD, MPI_MIN,  MPI_MAX, MPI_BAND,
                        MPI_BOR, MPI_BXOR, MPI_LAND, MPI_LOR, MPI_LXOR};
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  CHECK(signed char, MPI_SIGNED_CHAR)
  CHECK(unsigned char, MPI_UNSIGNED_CHAR)
  CHECK(short, MPI_SHORT)
  CHECK(unsigned short, MPI_UNSIGNED_SHORT)
  CHECK(int, MPI_INT)
  CHECK(unsigned, MPI_UNSIGNED)
  CHECK(long, MPI_LONG)
  CHECK(unsigned long, MPI_UNSIGNED_LONG)
  CHECK(long long, MPI_LONG_LONG)
  CHECK(unsigned long long, MPI_UNSIGNED_LONG_LONG)
  CHECK(int8_t, MPI_INT8_T)
  CHECK(uint8_t, MPI_UINT8_T)
  CHECK(int16_t, MPI_INT16_T)
  CHECK(uint16_t, MPI_UINT16_T)
  CHECK(int32_t, MPI_INT32_T)
  CHECK(uint32_t, MPI_UINT32_T)
  CHECK(int64_t, MPI_INT64_T)
  CHECK(uint64_t, MPI_UINT64_T)
  return MPI_Finalize();
}
