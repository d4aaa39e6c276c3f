/* Every constructor refuses to nest deeper than 4096, and the deepest type can be sent, converted, used as a
 * file's view and freed, on the 2 MiB of stack that a thread may have. */
#include <pthread.h>

#include "../expect.h"

enum { DEEPEST = 4096, CONSTRUCTORS = 4 };

static int wrap(int constructor, MPI_Datatype old, MPI_Datatype* type) {
  MPI_Aint lower, extent;
  MPI_Type_get_extent(old, &lower, &extent);
  const int one = 1, zero = 0;
  if (constructor == 0)
    return MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, extent + 1},
                                  (MPI_Datatype[]){old, MPI_CHAR}, type);
  if (constructor == 1) return MPI_Type_dup(old, type);
  if (constructor == 2) return MPI_Type_create_resized(old, 0, extent + 1, type);
  return MPI_Type_create_subarray(1, &one, &one, &zero, MPI_ORDER_C, old, type);
}

static MPI_Datatype deepest_of(int constructor) {
  MPI_Datatype type, next;
  MPI_Type_contiguous(1, MPI_CHAR, &type);
  int depth = 1, code = MPI_SUCCESS;
  for (; depth <= DEEPEST && (code = wrap(constructor, type, &next)) == MPI_SUCCESS; ++depth) {
    MPI_Type_free(&type);
    type = next;
  }
  EXPECT_EQ(code, MPI_ERR_TYPE);
  EXPECT_EQ(depth, DEEPEST);
  MPI_Type_commit(&type);
  return type;
}

static void expect_filled(char* packed, int size) {
  for (int place = 0; place < size; ++place) EXPECT_EQ(packed[place], 7);
  memset(packed, 0, size);
}

static void use(MPI_Datatype type) {
  static char memory[2 * DEEPEST], packed[DEEPEST];
  int size;
  MPI_Type_size(type, &size);
  for (int place = 0; place < 2 * DEEPEST; place += 2) memory[place] = 7;

  EXPECT_EQ(
      MPI_Sendrecv(memory, 1, type, 0, 0, packed, size, MPI_CHAR, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE),
      MPI_SUCCESS);
  expect_filled(packed, size);
  MPI_Aint position = 0;
  EXPECT_EQ(MPI_Pack_external("external32", memory, 1, type, packed, size, &position), MPI_SUCCESS);
  expect_filled(packed, size);

  MPI_File file;
  MPI_File_open(MPI_COMM_SELF, "deep", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                MPI_INFO_NULL, &file);
  EXPECT_EQ(MPI_File_set_view(file, 0, MPI_CHAR, type, "external32", MPI_INFO_NULL), MPI_SUCCESS);
  EXPECT_EQ(MPI_File_write_at(file, 0, memory, 1, type, MPI_STATUS_IGNORE), MPI_SUCCESS);
  EXPECT_EQ(MPI_File_read_at(file, 0, packed, size, MPI_CHAR, MPI_STATUS_IGNORE), MPI_SUCCESS);
  expect_filled(packed, size);
  MPI_File_close(&file);
}

static void* use_all(void* unused) {
  for (int constructor = 0; constructor < CONSTRUCTORS; ++constructor) {
    MPI_Datatype type = deepest_of(constructor);
    use(type);
    MPI_Type_free(&type);
  }
  return unused;
}

int main(void) {
  int provided, rank;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  if (rank == 0) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 2 << 20);
    pthread_t thread;
    EXPECT_EQ(pthread_create(&thread, &attributes, use_all, NULL), 0);
    pthread_join(thread, NULL);
  }
  MPI_Finalize();
  return 0;
}
