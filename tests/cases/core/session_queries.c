/* A session reports its thread level under "thread_level", and lists mpi://WORLD and mpi://SELF,
 * each with its "mpi_size". Granting MPI_THREAD_MULTIPLE when asked is this project's policy.
 * ranks: 1 3 */
#include "../expect.h"

static const char* take(MPI_Info info, const char* key) {
  static char value[64];
  int length = sizeof value, flag;
  MPI_Info_get_string(info, key, &length, value, &flag);
  EXPECT(flag);
  MPI_Info_free(&info);
  return value;
}

int main(void) {
  MPI_Info info;
  MPI_Session session;
  int count, worlds = 0, selves = 0;
  MPI_Info_create(&info);
  MPI_Info_set(info, "thread_level", "MPI_THREAD_MULTIPLE");
  MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Info_free(&info);

  MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
  for (int n = 0; n < count; n++) {
    char name[MPI_MAX_PSET_NAME_LEN + 1] = "untouched";
    int length = 0, size;
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, n, &length, name);
    EXPECT(!strcmp(name, "untouched"));
    int needed = length;
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, n, &length, name);
    EXPECT_EQ(needed, strlen(name) + 1);
    int world = !strcmp(name, "mpi://WORLD"), self = !strcmp(name, "mpi://SELF");
    if (!world && !self) continue;
    worlds += world;
    selves += self;
    MPI_Group group;
    MPI_Group_from_session_pset(session, name, &group);
    MPI_Group_size(group, &size);
    MPI_Group_free(&group);
    if (self) EXPECT_EQ(size, 1);
    MPI_Session_get_pset_info(session, name, &info);
    EXPECT_EQ(atoi(take(info, "mpi_size")), size);
  }
  EXPECT_EQ(worlds, 1);
  EXPECT_EQ(selves, 1);
  MPI_Session_get_info(session, &info);
  EXPECT(!strcmp(take(info, "thread_level"), "MPI_THREAD_MULTIPLE"));
  return MPI_Session_finalize(&session);
}
