/* Preloaded, this makes every file look as if it were on Lustre, by the numbers and offsets of Lustre's
 * lustre_user.h. The layout of the file "data" is kept in "data.lov". As on Lustre, a file gets the default
 * layout from an open that does not delay that, can get a layout only once, and cannot be written without
 * one. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { TARGETS = 6, LAYOUT_BYTES = 32, SIZE_AT = 24, COUNT_AT = 28, FIRST_AT = 30 };

static int data_descriptor = -1;

static int give_layout(uint32_t size, uint16_t count) {
  const uint32_t head[] = {0x0BD10BD0, 1};
  unsigned char layout[LAYOUT_BYTES] = {0};
  if (size == 0) size = 1 << 20;
  if (count == 0) count = 1;
  if (count > TARGETS) count = TARGETS;
  memcpy(layout, head, sizeof head);
  memcpy(layout + SIZE_AT, &size, sizeof size);
  memcpy(layout + COUNT_AT, &count, sizeof count);
  const int file = openat(AT_FDCWD, "data.lov", O_WRONLY | O_CREAT | O_EXCL, 0666);
  if (file < 0) return -1;
  return write(file, layout, sizeof layout) == sizeof layout ? close(file) : -1;
}

int statfs(const char* path, struct statfs* status) {
  if (syscall(SYS_statfs, path, status) != 0) return -1;
  status->f_type = 0x0BD00BD0;
  return 0;
}

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int file = openat(AT_FDCWD, path, flags, (flags & O_CREAT) != 0 ? va_arg(rest, int) : 0);
  va_end(rest);
  if (file < 0 || strcmp(path, "data") != 0) return file;
  if ((flags & (O_NOCTTY | O_ASYNC)) != (O_NOCTTY | O_ASYNC)) give_layout(0, 0);
  return data_descriptor = file;
}

int ioctl(int descriptor, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  unsigned char* argument = va_arg(rest, unsigned char*);
  va_end(rest);
  if (request != 0x4008669a) return (int)syscall(SYS_ioctl, descriptor, request, argument);
  uint32_t magic, size;
  uint16_t count, first;
  memcpy(&magic, argument, sizeof magic);
  memcpy(&size, argument + SIZE_AT, sizeof size);
  memcpy(&count, argument + COUNT_AT, sizeof count);
  memcpy(&first, argument + FIRST_AT, sizeof first);
  printf("set stripes: size %u, count %u, first %u\n", size, count, first);
  if (magic == 0x0BD10BD0 && size % 65536 == 0 && (first < TARGETS || first == 0xffff))
    return give_layout(size, count);
  errno = EINVAL;
  return -1;
}

ssize_t fgetxattr(int descriptor, const char* name, void* value, size_t room) {
  if (descriptor != data_descriptor || strcmp(name, "lustre.lov") != 0)
    return syscall(SYS_fgetxattr, descriptor, name, value, room);
  const int file = openat(AT_FDCWD, "data.lov", O_RDONLY);
  const ssize_t bytes = read(file, value, room);
  close(file);
  return bytes;
}

ssize_t pwrite(int descriptor, const void* data, size_t bytes, off_t offset) {
  if (descriptor == data_descriptor && access("data.lov", F_OK) != 0) {
    errno = EBADF;
    return -1;
  }
  if (descriptor == data_descriptor) printf("process %d writes %zu at %ld\n", getpid(), bytes, (long)offset);
  return syscall(SYS_pwrite64, descriptor, data, bytes, offset);
}
