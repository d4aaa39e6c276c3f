/* An fs component in C that tells of its calls, and breaks the rule that the variable FAULT names. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tessera/fs.h>
#include <unistd.h>

static int has_fault(const char* name) {
  const char* fault = getenv("FAULT");
  return fault != NULL && strcmp(fault, name) == 0;
}

static int serves(const char* path, int64_t type) { return 1; }

static int open_file(const tessera_fs_file* file, int flags, int permissions) {
  printf("open%s, unit %s\n", flags & O_CREAT ? " to create" : "", file->hint(file, "striping_unit"));
  return open(file->path, flags, permissions);
}

static int prepare(tessera_fs_file* file) {
  file->stripe_size = has_fault("stripe") ? -1 : 0;
  file->state = "the state";
  return 0;
}

static void release(tessera_fs_file* file) { printf("release %s\n", (const char*)file->state); }

static int64_t write_one_byte(const tessera_fs_file* file, int64_t offset, const void* data, size_t bytes) {
  if (has_fault("length")) return (int64_t)bytes + 1;
  if (!has_fault("quota")) return pwrite(file->descriptor, data, 1, offset);
  errno = EDQUOT;
  return -1;
}

tessera_component* tessera_component_entry(const tessera_services* services) {
  static tessera_fs table = {.size = sizeof table,
                             .serves = serves,
                             .open = open_file,
                             .prepare = prepare,
                             .release = release,
                             .write = write_one_byte};
  static tessera_component component = {.size = sizeof component,
                                        .version = TESSERA_COMPONENT_VERSION,
                                        .framework = "fs",
                                        .name = "probe",
                                        .description = "",
                                        .interface_version = TESSERA_FS_VERSION,
                                        .default_priority = 90,
                                        .interface = &table};
  if (has_fault("serves")) table.serves = NULL;
  if (has_fault("short_table")) table.size = offsetof(tessera_fs, open);
  return &component;
}
