/* Checks that it starts with the handler that its first argument names. With further arguments it spawns a
 * child, which is given the handler of the second ("-" for no key) and must find that of the third. */
#include "../expect.h"

static void expect_handler(MPI_Comm comm, const char* name) {
  MPI_Errhandler handler;
  MPI_Comm_get_errhandler(comm, &handler);
  EXPECT(handler == (strstr(name, "return")  ? MPI_ERRORS_RETURN
                     : strstr(name, "abort") ? MPI_ERRORS_ABORT
                                             : MPI_ERRORS_ARE_FATAL));
  MPI_Errhandler_free(&handler);
}

static void expect_in_environment(const char* name) {
  char value[MPI_MAX_INFO_VAL] = "";
  int room = sizeof value, found = 0;
  MPI_Info_get_string(MPI_INFO_ENV, "mpi_initial_errhandler", &room, value, &found);
  EXPECT(found && strcmp(value, name) == 0);
}

static void expect_errors_without_the_world_to_return(void) {
  int size;
  MPI_Session session;
  EXPECT(MPI_Comm_size(MPI_COMM_WORLD, &size) != MPI_SUCCESS);
  EXPECT(MPI_Info_set(MPI_INFO_NULL, "key", "value") == MPI_ERR_INFO);
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  EXPECT(MPI_Type_size(MPI_DATATYPE_NULL, &size) == MPI_ERR_TYPE);
  MPI_Session_finalize(&session);
}

int main(int argc, char** argv) {
  const int returns = strstr(argv[1], "return") != NULL;
  MPI_Comm others;
  expect_in_environment(argv[1]);
  if (returns && getenv("ALSO_WITHOUT_THE_WORLD")) expect_errors_without_the_world_to_return();
  MPI_Init(NULL, NULL);
  expect_handler(MPI_COMM_WORLD, argv[1]);
  expect_handler(MPI_COMM_SELF, argv[1]);
  MPI_Comm_get_parent(&others);
  if (others != MPI_COMM_NULL) expect_handler(others, argv[1]);
  if (argc > 3) {
    MPI_Info info;
    MPI_Info_create(&info);
    if (strcmp(argv[2], "-") != 0) MPI_Info_set(info, "mpi_initial_errhandler", argv[2]);
    MPI_Comm_spawn(argv[0], argv + 3, 1, info, 0, MPI_COMM_WORLD, &others, MPI_ERRCODES_IGNORE);
    MPI_Info_free(&info);
  }
  if (others != MPI_COMM_NULL) MPI_Comm_disconnect(&others);
  MPI_Finalize();
  if (returns) EXPECT(MPI_Barrier(MPI_COMM_WORLD) != MPI_SUCCESS);
  return 0;
}
