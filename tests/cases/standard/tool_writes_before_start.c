/* A control variable that is written before MPI_Init takes effect, also in a plugin that is not loaded yet.
 * A bad value, or a later write, is refused.
 * ranks: 2 */
#include "../expect.h"

static MPI_T_cvar_handle control(const char* name) {
  MPI_T_cvar_handle handle;
  int index, count;
  EXPECT_EQ(MPI_T_cvar_get_index(name, &index), MPI_SUCCESS);
  EXPECT_EQ(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count), MPI_SUCCESS);
  return handle;
}

int main(void) {
  MPI_T_pvar_session session;
  MPI_T_pvar_handle sent;
  int number, rank, neither = 2;
  unsigned long long bytes = 5000;
  char text[2048];
  MPI_T_init_thread(MPI_THREAD_SINGLE, &number);
  EXPECT_EQ(MPI_T_cvar_write(control("mpi_memory_alloc_kinds"), "mpi:alloc_mem"), MPI_SUCCESS);
  EXPECT_EQ(MPI_T_cvar_write(control("btl"), "self,tcp"), MPI_SUCCESS);
  EXPECT_EQ(MPI_T_cvar_write(control("btl_tcp_eager_limit"), &bytes), MPI_SUCCESS);
  EXPECT_EQ(MPI_T_cvar_write(control("mpi_explain"), &neither), MPI_T_ERR_INVALID);
  MPI_Init(NULL, NULL);
  EXPECT_EQ(MPI_T_cvar_write(control("btl"), "self,sm"), MPI_T_ERR_CVAR_SET_NEVER);
  MPI_T_cvar_read(control("btl"), text);
  EXPECT(!strcmp(text, "self,tcp"));
  number = sizeof text;
  MPI_Info_get_string(MPI_INFO_ENV, "mpi_memory_alloc_kinds", &number, text, &rank);
  EXPECT(!strcmp(text, "mpi:alloc_mem"));

  MPI_T_pvar_session_create(&session);
  MPI_T_pvar_get_index("btl_tcp_bytes_sent", MPI_T_PVAR_CLASS_AGGREGATE, &number);
  MPI_T_pvar_handle_alloc(session, number, NULL, &sent, &number);
  MPI_T_pvar_start(session, sent);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Sendrecv_replace(text, 100, MPI_CHAR, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_T_pvar_stop(session, sent);
  MPI_Finalize();
  MPI_T_pvar_read(session, sent, &bytes);
  EXPECT_EQ(bytes, 100);
  return MPI_T_finalize();
}
