/* Under MPI_ERRORS_RETURN a bad argument returns the standard's class for it. That each one is
 * detected, and that the library stays usable afterwards, is this project's policy.
 * ranks: 1 2 */
#include "../expect.h"

/* The code's class, once its text has been checked. */
static int checked_class(int code) {
  char text[MPI_MAX_ERROR_STRING];
  int length;
  MPI_Error_string(code, text, &length);
  EXPECT(length > 0 && length == (int)strlen(text));
  return class_of(code);
}

int main(void) {
  MPI_Comm world = MPI_COMM_WORLD;
  MPI_Datatype uncommitted;
  MPI_Info info;
  int size, in[2] = {1, 1}, out[2];
  double real = 1, result;
  MPI_Init(NULL, NULL);
  MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  MPI_Comm_size(world, &size);
  MPI_Type_contiguous(2, MPI_INT, &uncommitted);
  MPI_Info_create(&info);

  EXPECT_EQ(checked_class(MPI_Send(in, 1, MPI_INT, size, 0, world)), MPI_ERR_RANK);
  EXPECT_EQ(checked_class(MPI_Send(in, 1, MPI_INT, MPI_ANY_SOURCE, 0, world)), MPI_ERR_RANK);
  EXPECT_EQ(checked_class(MPI_Send(in, -1, MPI_INT, 0, 0, world)), MPI_ERR_COUNT);
  EXPECT_EQ(checked_class(MPI_Send(in, 1, MPI_INT, 0, MPI_ANY_TAG, world)), MPI_ERR_TAG);
  EXPECT_EQ(checked_class(MPI_Send(in, 1, MPI_DATATYPE_NULL, 0, 0, world)), MPI_ERR_TYPE);
  EXPECT_EQ(checked_class(MPI_Send(in, 1, uncommitted, 0, 0, world)), MPI_ERR_TYPE);
  EXPECT_EQ(checked_class(MPI_Send(in, 1, MPI_INT, 0, 0, MPI_COMM_NULL)), MPI_ERR_COMM);
  EXPECT_EQ(checked_class(MPI_Bcast(in, 1, MPI_INT, size, world)), MPI_ERR_ROOT);
  EXPECT_EQ(checked_class(MPI_Allreduce(in, out, 1, MPI_INT, MPI_OP_NULL, world)), MPI_ERR_OP);
  EXPECT_EQ(checked_class(MPI_Allreduce(&real, &result, 1, MPI_DOUBLE, MPI_BXOR, world)), MPI_ERR_OP);
  EXPECT_EQ(checked_class(MPI_Cartdim_get(world, out)), MPI_ERR_TOPOLOGY);
  EXPECT_EQ(checked_class(MPI_Group_size(MPI_GROUP_NULL, out)), MPI_ERR_GROUP);
  EXPECT_EQ(checked_class(MPI_Comm_set_attr(world, MPI_KEYVAL_INVALID, in)), MPI_ERR_KEYVAL);
  EXPECT_EQ(checked_class(MPI_Info_delete(info, "absent")), MPI_ERR_INFO_NOKEY);

  EXPECT_EQ(MPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, world), MPI_SUCCESS);
  EXPECT_EQ(out[0], size);
  MPI_Info_free(&info);
  MPI_Type_free(&uncommitted);
  return MPI_Finalize();
}
