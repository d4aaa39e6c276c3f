/* Preloaded into a job: counts the reads, writes and flushes of the file "data" and of /dev/null, and prints
 * the counts at the end. If FICKLE is set, it cuts those reads and writes short and interrupts them. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static long reads, writes, flushes;

static int is_watched(int descriptor) {
  char link[64], path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  if (readlink(link, path, sizeof path - 1) < 0) return 0;
  return strcmp(basename(path), "data") == 0 || strcmp(path, "/dev/null") == 0;
}

static ssize_t access_file(long call, long* count, int descriptor, const void* data, size_t size,
                           off_t offset) {
  if (!is_watched(descriptor)) return syscall(call, descriptor, data, size, offset);
  ++*count;
  if (getenv("FICKLE") == NULL) return syscall(call, descriptor, data, size, offset);
  if (*count % 3 != 0) return syscall(call, descriptor, data, (size + 1) / 2, offset);
  errno = EINTR;
  return -1;
}

ssize_t pread(int descriptor, void* data, size_t size, off_t offset) {
  return access_file(SYS_pread64, &reads, descriptor, data, size, offset);
}

ssize_t pwrite(int descriptor, const void* data, size_t size, off_t offset) {
  return access_file(SYS_pwrite64, &writes, descriptor, data, size, offset);
}

int fsync(int descriptor) {
  flushes += is_watched(descriptor);
  return (int)syscall(SYS_fsync, descriptor);
}

__attribute__((destructor)) static void report(void) {
  printf("%ld reads, %ld writes, %ld flushes\n", reads, writes, flushes);
}
