/* Copy callbacks run on duplication only; delete callbacks run on overwrite and on free, even after
 * the key is freed. MPI_Finalize deletes MPI_COMM_SELF's attributes first, newest first.
 * ranks: 1 2 */
#include "../expect.h"

static char letters[] = "abcdefg", deleted[16];

static int next_letter(MPI_Comm comm, int key, void* extra, void* in, void* out, int* keep) {
  *(char**)out = (char*)in + 1;
  *keep = 1;
  return MPI_SUCCESS;
}

static int record(MPI_Comm comm, int key, void* value, void* extra) {
  int finalized;
  MPI_Finalized(&finalized);
  EXPECT(!finalized);
  strncat(extra, value, 1);
  return MPI_Barrier(MPI_COMM_SELF);
}

int main(void) {
  MPI_Comm parent, copy, part;
  int key, keys[3], flag;
  char* value;
  MPI_Init(NULL, NULL);
  MPI_Comm_create_keyval(next_letter, record, &key, deleted);
  MPI_Comm_dup(MPI_COMM_WORLD, &parent);
  MPI_Comm_set_attr(parent, key, &letters[0]);
  MPI_Comm_set_attr(parent, key, &letters[1]);
  EXPECT(!strcmp(deleted, "a"));
  MPI_Comm_dup(parent, &copy);
  MPI_Comm_get_attr(copy, key, &value, &flag);
  EXPECT(flag && value == &letters[2]);
  MPI_Comm_split(parent, 0, 0, &part);
  MPI_Comm_get_attr(part, key, &value, &flag);
  EXPECT(!flag);
  MPI_Comm_free_keyval(&key);
  EXPECT_EQ(key, MPI_KEYVAL_INVALID);
  MPI_Comm_free(&part);
  MPI_Comm_free(&copy);
  MPI_Comm_free(&parent);
  EXPECT(!strcmp(deleted, "acb"));

  for (int i = 0; i < 3; i++) MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, record, &keys[i], deleted);
  MPI_Comm_set_attr(MPI_COMM_SELF, keys[1], &letters[4]);
  MPI_Comm_set_attr(MPI_COMM_SELF, keys[2], &letters[5]);
  MPI_Comm_set_attr(MPI_COMM_SELF, keys[0], &letters[6]);
  MPI_Finalize();
  EXPECT(!strcmp(deleted, "acbgfe"));
  return 0;
}
