/* Info objects work before MPI_Init and after MPI_Finalize. In C, buflen counts the terminator and
 * returns the room needed, a buflen of 0 writes nothing, and the empty string is a valid value.
 * ranks: 1 */
#include "../expect.h"

static void expect_read(MPI_Info info, const char* key, int room, int needed, const char* text) {
  char value[16] = "###############";
  int length = room, flag;
  MPI_Info_get_string(info, key, &length, value, &flag);
  EXPECT(flag);
  EXPECT_EQ(length, needed);
  EXPECT(!strcmp(value, text));
  EXPECT_EQ(value[room], '#');
}

int main(void) {
  MPI_Info info, copy;
  char value[8] = "kept";
  int length = sizeof value, flag, keys;
  MPI_Info_create(&info);
  MPI_Info_set(info, "fruit", "an older value");
  MPI_Info_set(info, "fruit", "quince");
  expect_read(info, "fruit", 0, 7, "###############");
  expect_read(info, "fruit", 1, 7, "");
  expect_read(info, "fruit", 6, 7, "quinc");
  expect_read(info, "fruit", 7, 7, "quince");
  MPI_Info_get_string(info, "Fruit", &length, value, &flag);
  EXPECT(!flag && !strcmp(value, "kept"));

  MPI_Init(NULL, NULL);
  length = 0;
  MPI_Info_get_string(info, "fruit", &length, NULL, &flag);
  EXPECT(flag && length == 7);
  MPI_Info_set(info, "nothing", "");
  expect_read(info, "nothing", 8, 1, "");
  MPI_Info_dup(info, &copy);
  MPI_Info_delete(info, "fruit");
  MPI_Info_get_nkeys(info, &keys);
  EXPECT_EQ(keys, 1);
  MPI_Finalize();

  expect_read(copy, "fruit", 12, 7, "quince");
  MPI_Info_free(&copy);
  MPI_Info_free(&info);
  EXPECT(info == MPI_INFO_NULL);
  return 0;
}
