/* What a drop-in library must translate beyond plain arguments. All of it holds for Tessera's own interface
 * too. ranks: 1 3 */
#include <stdint.h>

#include "../expect.h"

static int rank, size;

static void ignored_handles_are_never_read(void) {
  const MPI_Datatype stray = (MPI_Datatype)(intptr_t)0x7770;
  int all[8] = {0};
  all[rank] = rank + 1;
  MPI_Allgather(MPI_IN_PLACE, 0, stray, all, 1, MPI_INT, MPI_COMM_WORLD);
  EXPECT_EQ(all[size - 1], size);
  MPI_Gather(&rank, 1, MPI_INT, all, 1, rank == 0 ? MPI_INT : stray, 0, MPI_COMM_WORLD);
  if (rank == 0) EXPECT_EQ(all[size - 1], size - 1);
}

static void overwrite_the_stack(void) {
  volatile char bytes[1 << 16];
  for (size_t place = 0; place < sizeof bytes; ++place) bytes[place] = 0x55;
}

static void arrays_of_types_outlive_the_call_that_starts_a_collective(void) {
  int sent[8], received[8], counts[8], displacements[8];
  MPI_Datatype types[8];
  for (int peer = 0; peer < size; ++peer) {
    sent[peer] = 10 * rank + peer;
    counts[peer] = 1;
    displacements[peer] = peer * (int)sizeof(int);
    types[peer] = MPI_INT;
  }
  MPI_Request request;
  MPI_Ialltoallw(sent, counts, displacements, types, received, counts, displacements, types, MPI_COMM_WORLD,
                 &request);
  overwrite_the_stack();
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  for (int peer = 0; peer < size; ++peer) EXPECT_EQ(received[peer], 10 * peer + rank);
}

static void many_requests_keep_their_statuses(void) {
  enum { pairs = 200 };
  int values[2 * pairs];
  MPI_Request requests[2 * pairs];
  MPI_Status statuses[2 * pairs];
  for (int pair = 0; pair < pairs; ++pair) {
    values[pairs + pair] = pair;
    MPI_Irecv(&values[pair], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_SELF, &requests[pair]);
    MPI_Isend(&values[pairs + pair], 1, MPI_INT, 0, pair, MPI_COMM_SELF, &requests[pairs + pair]);
  }
  MPI_Waitall(2 * pairs, requests, statuses);
  for (int pair = 0; pair < pairs; ++pair) {
    EXPECT(requests[pair] == MPI_REQUEST_NULL && requests[pairs + pair] == MPI_REQUEST_NULL);
    EXPECT_EQ(statuses[pair].MPI_TAG, pair);
    EXPECT_EQ(values[pair], pair);
  }
}

static void a_status_holds_large_counts_and_survives_fortran(void) {
  const MPI_Count large = ((MPI_Count)5 << 32) + 7;
  MPI_Status status = {0}, copy = {0};
  MPI_Fint integers[8];
  MPI_Status_set_elements_x(&status, MPI_BYTE, large);
  MPI_Status_set_cancelled(&status, 1);
  MPI_Status_c2f(&status, integers);
  MPI_Status_f2c(integers, &copy);
  MPI_Count count;
  int is_cancelled;
  MPI_Get_elements_x(&copy, MPI_BYTE, &count);
  MPI_Test_cancelled(&copy, &is_cancelled);
  EXPECT_EQ(count, large);
  EXPECT(is_cancelled);
}

static void texts_fit_the_limits_of_the_program(void) {
  struct {
    char text[MPI_MAX_ERROR_STRING];
    char guard;
  } error = {.guard = '!'};
  char long_text[MPI_MAX_ERROR_STRING];
  memset(long_text, 'x', sizeof long_text - 1);
  long_text[sizeof long_text - 1] = '\0';
  int class, code, length, found_class;
  MPI_Add_error_class(&class);
  MPI_Add_error_code(class, &code);
  MPI_Add_error_string(code, long_text);
  MPI_Error_string(code, error.text, &length);
  EXPECT(strcmp(error.text, long_text) == 0 && length == (int)strlen(long_text) && error.guard == '!');
  MPI_Error_class(code, &found_class);
  EXPECT(found_class == class && class > MPI_ERR_LASTCODE);

  struct {
    char text[MPI_MAX_OBJECT_NAME];
    char guard;
  } name = {.guard = '!'};
  MPI_Comm_set_name(MPI_COMM_SELF, long_text);
  MPI_Comm_get_name(MPI_COMM_SELF, name.text, &length);
  EXPECT(length == MPI_MAX_OBJECT_NAME - 1 && length == (int)strlen(name.text) && name.guard == '!');
}

static void attributes_and_contents_hold_the_constants_of_the_program(void) {
  int *value, is_present;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_IO, &value, &is_present);
  EXPECT(is_present && *value == MPI_ANY_SOURCE);
  void* base;
  MPI_Win window;
  MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
  MPI_Win_get_attr(window, MPI_WIN_CREATE_FLAVOR, &value, &is_present);
  EXPECT(is_present && *value == MPI_WIN_FLAVOR_ALLOCATE);
  MPI_Win_get_attr(window, MPI_WIN_MODEL, &value, &is_present);
  EXPECT(is_present && *value == MPI_WIN_UNIFIED);
  MPI_Win_free(&window);

  const int length = 6, distribution = MPI_DISTRIBUTE_CYCLIC, argument = MPI_DISTRIBUTE_DFLT_DARG;
  int integers[8];
  MPI_Aint no_address;
  MPI_Datatype type, element;
  MPI_Type_create_darray(size, rank, 1, &length, &distribution, &argument, &size, MPI_ORDER_FORTRAN, MPI_INT,
                         &type);
  MPI_Type_get_contents(type, 8, 0, 1, integers, &no_address, &element);
  EXPECT(integers[4] == distribution && integers[5] == argument && integers[7] == MPI_ORDER_FORTRAN);
  EXPECT(element == MPI_INT);
  MPI_Type_free(&type);
}

static void every_listed_hint_has_a_value(void) {
  int count, length, is_present;
  char key[MPI_MAX_INFO_KEY];
  MPI_Info hints;
  MPI_Comm_get_info(MPI_COMM_WORLD, &hints);
  MPI_Info_get_nkeys(hints, &count);
  EXPECT(count > 0);
  for (int place = 0; place < count; ++place) {
    MPI_Info_get_nthkey(hints, place, key);
    MPI_Info_get_valuelen(hints, key, &length, &is_present);
    EXPECT(is_present);
  }
  MPI_Info_free(&hints);
}

#if MPI_VERSION >= 4
static void categories_hold_no_more_events_than_there_are(void) {
  int provided, categories, events, held;
  MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
  MPI_T_category_get_num(&categories);
  MPI_T_event_get_num(&events);
  for (int category = 0; category < categories; ++category) {
    EXPECT_EQ(MPI_T_category_get_num_events(category, &held), MPI_SUCCESS);
    EXPECT(held <= events);
  }
  MPI_T_finalize();
}
#endif

static void a_graph_may_have_no_weights(void) {
  int sources, destinations, is_weighted;
  MPI_Comm graph;
  int* volatile unweighted = MPI_UNWEIGHTED; /* The compiler would warn of a number used as an array. */
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &rank, unweighted, 1, &rank, unweighted, MPI_INFO_NULL, 0,
                                 &graph);
  MPI_Dist_graph_neighbors_count(graph, &sources, &destinations, &is_weighted);
  EXPECT(sources == 1 && !is_weighted);
  MPI_Comm_free(&graph);
}

static void a_failed_spawn_gives_its_class_for_each_process(void) {
  int codes[2], class;
  MPI_Comm children;
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  MPI_Error_class(
      MPI_Comm_spawn("./absent", MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_SELF, &children, codes),
      &class);
  EXPECT(class == MPI_ERR_SPAWN && codes[0] == MPI_ERR_SPAWN && codes[1] == MPI_ERR_SPAWN);
}

#if defined(MPICH) || defined(OPEN_MPI)
/* In the standard ABI, 19 is MPI_DISTRIBUTE_DFLT_DARG. */
static void a_block_may_have_19_elements(void) {
  const int length = 30, distribution = MPI_DISTRIBUTE_CYCLIC, argument = 19, processes = 2;
  int bytes, integers[8];
  MPI_Aint no_address;
  MPI_Datatype type, element;
  MPI_Type_create_darray(processes, 0, 1, &length, &distribution, &argument, &processes, MPI_ORDER_C,
                         MPI_BYTE, &type);
  MPI_Type_size(type, &bytes);
  EXPECT_EQ(bytes, argument);
  MPI_Type_get_contents(type, 8, 0, 1, integers, &no_address, &element);
  EXPECT_EQ(integers[5], argument);
  MPI_Type_free(&type);
}
#endif

#ifdef OPEN_MPI
static void its_own_split_types_leave_nobody_out(void) {
  for (int type = OMPI_COMM_TYPE_HWTHREAD; type <= OMPI_COMM_TYPE_CLUSTER; ++type) {
    int part_size, part_rank;
    MPI_Comm part;
    MPI_Comm_split_type(MPI_COMM_WORLD, type, -rank, MPI_INFO_NULL, &part);
    MPI_Comm_size(part, &part_size);
    MPI_Comm_rank(part, &part_rank);
    if (type >= OMPI_COMM_TYPE_BOARD) EXPECT(part_size == size && part_rank == size - 1 - rank);
    MPI_Comm_free(&part);
  }
}

/* Open MPI 4 does not declare it. */
int MPIX_Comm_ishrink(MPI_Comm comm, MPI_Comm* shrunk, MPI_Request* request) __attribute__((weak));

static void a_shrunk_communicator_arrives_when_its_request_completes(void) {
  int comparison;
  MPI_Comm shrunk = MPI_COMM_NULL;
  MPI_Request request;
  MPIX_Comm_ishrink(MPI_COMM_WORLD, &shrunk, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_compare(shrunk, MPI_COMM_WORLD, &comparison);
  EXPECT_EQ(comparison, MPI_CONGRUENT);
  EXPECT(MPI_Comm_f2c(MPI_Comm_c2f(shrunk)) == shrunk);
  MPI_Comm_free(&shrunk);
}
#endif

#ifdef MPICH
static void markers_bound_a_structure(void) {
  int lengths[] = {1, 1, 1};
  MPI_Aint displacements[] = {-4, 0, 20}, lower, extent;
  MPI_Datatype types[] = {MPI_LB, MPI_INT, MPI_UB}, type;
  MPI_Type_struct(3, lengths, displacements, types, &type);
  MPI_Type_get_extent(type, &lower, &extent);
  EXPECT(lower == -4 && extent == 24);
  MPI_Type_free(&type);
}
#endif

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  ignored_handles_are_never_read();
  arrays_of_types_outlive_the_call_that_starts_a_collective();
  many_requests_keep_their_statuses();
  a_status_holds_large_counts_and_survives_fortran();
  texts_fit_the_limits_of_the_program();
  attributes_and_contents_hold_the_constants_of_the_program();
  a_graph_may_have_no_weights();
  if (rank == 0) a_failed_spawn_gives_its_class_for_each_process();
  every_listed_hint_has_a_value();
#if MPI_VERSION >= 4
  categories_hold_no_more_events_than_there_are();
#endif
#if defined(MPICH) || defined(OPEN_MPI)
  a_block_may_have_19_elements();
#endif
#ifdef OPEN_MPI
  its_own_split_types_leave_nobody_out();
  a_shrunk_communicator_arrives_when_its_request_completes();
#endif
#ifdef MPICH
  markers_bound_a_structure();
#endif
  return MPI_Finalize();
}
