/* The _c queries keep all 64 bits of sizes and counts; the int forms give MPI_UNDEFINED for a value
 * that does not fit, and the exact value for one that does.
 * ranks: 1 */
#include "../expect.h"

int main(void) {
  const MPI_Count huge = (5LL << 30) + 8;
  MPI_Datatype type;
  MPI_Status status;
  MPI_Count large, lb, integers, addresses, counts, types;
  int small, combiner;
  MPI_Init(NULL, NULL);

  MPI_Type_contiguous_c(huge, MPI_INT16_T, &type);
  MPI_Type_size_c(type, &large);
  EXPECT_EQ(large, 2 * huge);
  MPI_Type_size(type, &small);
  EXPECT_EQ(small, MPI_UNDEFINED);
  MPI_Type_get_extent_c(type, &lb, &large);
  EXPECT(lb == 0 && large == 2 * huge);
  MPI_Type_get_envelope_c(type, &integers, &addresses, &counts, &types, &combiner);
  EXPECT_EQ(combiner, MPI_COMBINER_CONTIGUOUS);
  EXPECT(integers == 0 && addresses == 0 && counts == 1 && types == 1);
  MPI_Datatype inner;
  MPI_Type_get_contents_c(type, 0, 0, 1, 1, NULL, NULL, &large, &inner);
  EXPECT(large == huge && inner == MPI_INT16_T);
  MPI_Type_free(&type);

  memset(&status, 0, sizeof status);
  MPI_Status_set_elements_c(&status, MPI_BYTE, huge);
  MPI_Status_set_cancelled(&status, 0);
  MPI_Get_count_c(&status, MPI_BYTE, &large);
  EXPECT_EQ(large, huge);
  MPI_Get_elements_c(&status, MPI_BYTE, &large);
  EXPECT_EQ(large, huge);
  MPI_Get_count(&status, MPI_BYTE, &small);
  EXPECT_EQ(small, MPI_UNDEFINED);
  MPI_Status_set_elements_c(&status, MPI_INT64_T, huge / 8);
  MPI_Get_count(&status, MPI_INT64_T, &small);
  EXPECT_EQ(small, huge / 8);

  MPI_Pack_size_c(huge, MPI_BYTE, MPI_COMM_WORLD, &large);
  EXPECT(large >= huge);
  MPI_Pack_external_size_c("external32", huge, MPI_INT, &large);
  EXPECT_EQ(large, 4 * huge);
  return MPI_Finalize();
}
