/* Preloaded, this makes statfs call everything in a folder named "remote" NFS. */
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

int statfs(const char* path, struct statfs* status) {
  char real[PATH_MAX];
  if (syscall(SYS_statfs, path, status) != 0) return -1;
  if (realpath(path, real) != NULL && strstr(real, "/remote") != NULL) status->f_type = NFS_SUPER_MAGIC;
  return 0;
}
