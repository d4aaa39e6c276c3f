/* Makes one valid object of each kind, and then the calls that _break_rules.py has written. Runs on 2 ranks.
 */
#include "_break_rules.h"

#include <stdio.h>
#include <stdlib.h>

MPI_Comm grid, inter;
MPI_Datatype uncommitted;
MPI_File file;
MPI_Group group;
MPI_Info info;
MPI_Request request;
MPI_Session session;
MPI_Win window;
int comm_key, type_key, window_key;
MPI_T_enum enumeration;
MPI_T_cvar_handle control;
MPI_T_pvar_session tool_session;
MPI_T_pvar_handle counter;
MPI_T_event_registration registration;
MPI_T_event_instance event;

static int tried, wrong;

void never_called(void) { abort(); }

/* No call has as many as 16 pointers, so each of its arguments gets memory of its own. */
void* fresh_memory(void) {
  static struct Block { MPI_Count words[2048]; } blocks[16];
  static unsigned next;
  struct Block* block = &blocks[next++ % 16];
  *block = (struct Block){{0}};
  return block;
}

void expect(int wanted, int code, const char* text) {
  int error_class = code;
  if (code < MPI_T_ERR_CANNOT_INIT) MPI_Error_class(code, &error_class);
  ++tried;
  if (error_class == wanted) return;
  ++wrong;
  printf("class %d from %s\n", error_class, text);
}

static void make_objects(void) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Cart_create(MPI_COMM_SELF, 1, ones, ones, 0, &grid);
  MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - rank, 0, &inter);
  MPI_Type_contiguous(1, MPI_INT, &uncommitted);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_File_open(MPI_COMM_SELF, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_Comm_group(MPI_COMM_SELF, &group);
  MPI_Info_create(&info);
  MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, grid, &request);
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_SELF, &window);
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &comm_key, NULL);
  MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &type_key, NULL);
  MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, MPI_WIN_NULL_DELETE_FN, &window_key, NULL);
}

static void let_errors_return(void) {
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(grid, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(inter, MPI_ERRORS_RETURN);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
  MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
}

/* An event's handle is valid only in a callback, so all the calls are made there. */
static void on_event(MPI_T_event_instance instance, MPI_T_event_registration from, MPI_T_cb_safety safety,
                     void* data) {
  (void)from, (void)safety, (void)data;
  if (event) return;
  event = instance;
  let_errors_return();
  break_rules();
}

static void make_tool_objects(void) {
  int index = 0;
  int count = 0;
  MPI_T_init_thread(MPI_THREAD_SINGLE, &count);
  MPI_T_cvar_get_index("mpi_explain", &index);
  MPI_T_cvar_get_info(index, NULL, NULL, NULL, NULL, &enumeration, NULL, NULL, NULL, NULL);
  MPI_T_cvar_handle_alloc(index, NULL, &control, &count);
  MPI_T_pvar_session_create(&tool_session);
  MPI_T_pvar_handle_alloc(tool_session, 0, NULL, &counter, &count);
  MPI_T_event_get_index("mpi_unexpected_message", &index);
  MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &registration);
  MPI_T_event_register_callback(registration, MPI_T_CB_REQUIRE_NONE, MPI_INFO_NULL, NULL, on_event);
}

static void cause_event(void) {
  MPI_Request send = MPI_REQUEST_NULL;
  MPI_Isend(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &send);
  MPI_Probe(0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  MPI_Wait(&send, MPI_STATUS_IGNORE);
}

int main(void) {
  MPI_Init(NULL, NULL);
  make_objects();
  make_tool_objects();
  cause_event();
  printf("%d calls, %d wrong\n", tried, wrong);
  MPI_Session_finalize(&session);
  MPI_Finalize();
  return wrong != 0;
}
