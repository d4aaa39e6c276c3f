/* The fs framework: what differs between file systems.
 *
 * The framework opens at a process's first use of a file, and stays open. Each file goes to the component of
 * the highest priority that serves it; ranks on different hosts may use different ones for the same file.
 *
 * Unlike other plugins' functions, these do system calls and may block. The runtime calls them without its
 * lock, from several threads at once, also for one file. Of the services they may use only `note` and
 * `verbose`. Like system calls they return -1 and set errno on failure. The runtime repeats a call after
 * EINTR, continues a short transfer, and writes the error message.
 */
#ifndef TESSERA_FS_H
#define TESSERA_FS_H

#include <stddef.h>
#include <stdint.h>
#include <tessera/component.h>

#define TESSERA_FS_VERSION 1

/* All writers share one page cache, so the runtime may write through a mapping and not call `write`. */
#define TESSERA_FS_MAPPABLE 1u
/* If this host deletes the file while it has it open, the file stays usable on the other hosts. */
#define TESSERA_FS_DEFERS_DELETION 2u

/* An open file. The runtime owns it, and it stays at one address from `open` to `release`. */
typedef struct tessera_fs_file {
  uint32_t size;
  int32_t descriptor; /* -1 during `open`. The runtime closes it. */
  const char* path;
  int64_t type;        /* f_type of statfs(2), or 0 if that is unknown. */
  uint32_t is_private; /* No other host changes the file while it is open, or depends on changes to it. */
  /* The value of a key in this rank's info for MPI_File_open, or NULL. Only during `open` and `prepare`. */
  const char* (*hint)(const struct tessera_fs_file* file, const char* key);

  /* These begin as zeros, and `prepare` may set them. */
  uint32_t traits;     /* The TESSERA_FS_ flags above. */
  int64_t stripe_size; /* In bytes, at most 1 GiB. cb_buffer_size becomes a multiple of rank 0's. */
  void* state;         /* The component's own. */
  /* Over how many servers the stripes go in turn, or -1 for all, however many that is. If rank 0 has several,
   * each stripe goes whole to one aggregator, and always to the same. */
  int64_t stripe_count;
} tessera_fs_file;

/* Every function but `serves` may be NULL. The runtime then makes the system call that its comment names. */
typedef struct tessera_fs {
  uint32_t size;

  /* Whether the component handles the path, which need not exist yet. `type` is as in tessera_fs_file. */
  int (*serves)(const char* path, int64_t type);
  /* Makes the next look-up of the path show what other hosts have created, renamed and deleted. It precedes
   * opening and deleting. `must_exist` is nonzero if another rank has the file open. */
  void (*refresh_path)(const char* path, int must_exist);

  /* open(2): returns the descriptor. Only rank 0 passes O_CREAT, and it opens before the others do, so this
   * is where hints such as striping_factor take effect. After a failure it may be called again with other
   * flags. */
  int (*open)(const tessera_fs_file* file, int flags, int permissions);

  /* The rest is only for regular files. `prepare` comes first; if it succeeds, `release` comes last, before
   * the descriptor is closed. */
  int (*prepare)(tessera_fs_file* file);
  void (*release)(tessera_fs_file* file);

  /* pread(2) and pwrite(2). A read may not change the buffer beyond the bytes that it returns. */
  int64_t (*read)(const tessera_fs_file* file, int64_t offset, void* data, size_t bytes);
  int64_t (*write)(const tessera_fs_file* file, int64_t offset, const void* data, size_t bytes);
  int (*sync)(const tessera_fs_file* file);                   /* fsync(2) */
  int64_t (*get_size)(const tessera_fs_file* file);           /* fstat(2) */
  int (*resize)(const tessera_fs_file* file, int64_t size);   /* ftruncate(2) */
  int (*allocate)(const tessera_fs_file* file, int64_t size); /* posix_fallocate(3), from offset 0 */
  /* fcntl(2) with F_OFD_SETLKW and the type F_RDLCK or F_WRLCK. The runtime unlocks with F_OFD_SETLK. */
  int (*lock)(const tessera_fs_file* file, int64_t offset, int64_t bytes, int type);
} tessera_fs;

#endif
