/* A parent that may not open its child's memory takes the child to be on another host, while the child sees
 * one host. They can still open a file together, and share its pointer.
 * ranks: 1
 * seconds: 40 */
#define _GNU_SOURCE
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include "../expect.h"

/* A privileged parent could open the memory of any process. */
static void drop_capabilities(void) {
  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
  EXPECT_EQ(syscall(SYS_capset, &header, none), 0);
}

int main(int argc, char** argv) {
  const int is_child = argc > 1;
  MPI_Comm link, both;
  MPI_File file;
  MPI_Offset position;
  drop_capabilities();
  if (is_child) prctl(PR_SET_DUMPABLE, 0);
  MPI_Init(&argc, &argv);
  MPI_Comm_get_parent(&link);
  if (!is_child)
    MPI_Comm_spawn(argv[0], (char*[]){"child", NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &link,
                   MPI_ERRCODES_IGNORE);
  MPI_Intercomm_merge(link, is_child, &both);

  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_File_open(both, "numbers", MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                &file);
  MPI_File_set_atomicity(file, 1);
  MPI_File_write_shared(file, &is_child, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_Barrier(both);
  MPI_File_get_position_shared(file, &position);
  EXPECT_EQ(position, 2 * sizeof(int));
  MPI_File_close(&file);

  MPI_Comm_free(&both);
  MPI_Comm_disconnect(&link);
  return MPI_Finalize();
}
