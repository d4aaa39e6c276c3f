/* The longest text of each kind is taken, and one more character is refused or, in a name, cut off. */
#include "../expect.h"

static const char* text_of(int length) {
  static char text[2048];
  memset(text, 'x', length);
  text[length] = '\0';
  return text;
}

static int give_extent(MPI_Datatype type, MPI_Aint* extent, void* state) {
  (void)state;
  MPI_Aint lower;
  return MPI_Type_get_extent(type, &lower, extent);
}

static int register_representation(int length) {
  return MPI_Register_datarep(text_of(length), MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL, give_extent,
                              NULL);
}

int main(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);

  MPI_Group group;
  MPI_Comm comm;
  MPI_Comm_group(MPI_COMM_SELF, &group);
  EXPECT_EQ(MPI_Comm_create_from_group(group, text_of(1024), MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm),
            MPI_ERR_ARG);
  EXPECT_EQ(MPI_Comm_create_from_group(group, text_of(1023), MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm),
            MPI_SUCCESS);

  char name[MPI_MAX_OBJECT_NAME];
  int length, code;
  MPI_Comm_set_name(comm, text_of(2000));
  MPI_Comm_get_name(comm, name, &length);
  EXPECT_EQ(length, 127);

  MPI_Add_error_class(&code);
  EXPECT_EQ(MPI_Add_error_string(code, text_of(512)), MPI_ERR_ARG);
  EXPECT_EQ(MPI_Add_error_string(code, text_of(511)), MPI_SUCCESS);

  EXPECT_EQ(register_representation(128), MPI_ERR_ARG);
  EXPECT_EQ(register_representation(127), MPI_SUCCESS);

  MPI_Comm_free(&comm);
  MPI_Group_free(&group);
  MPI_Finalize();
  return 0;
}
