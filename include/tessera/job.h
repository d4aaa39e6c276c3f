/* Services that tell where the job's processes run, and let those on one host share memory. */
#ifndef TESSERA_JOB_H
#define TESSERA_JOB_H

#include <stddef.h>
#include <stdint.h>

#define TESSERA_JOB_SERVICES_VERSION 1

/* A process is (job, rank): the job in the high half, the rank in the low. The caller's own job is 0. */
typedef uint64_t tessera_process;
#define TESSERA_IS_OF_OTHER_JOB(process) ((process) >> 32 != 0)

/* Where a process runs. A domain is -1 unless the process is bound inside a single one of that kind.
 * Fields after `core`, should there be any, can be read only through `locality`. */
typedef struct tessera_locality {
  int32_t host;       /* Hosts are numbered from 0, in the order of their lowest ranks. */
  int32_t local_rank; /* Its place among its host's processes. */
  int32_t package;    /* This and the following count from 0 on each host. */
  int32_t numa_node;
  int32_t cache; /* The last-level cache. */
  int32_t core;
} tessera_locality;

/* A word in shared memory by which a process says that it sleeps. After publishing anything that a process
 * on this host may wait for, read its doorbell, and call `wake` unless it is TESSERA_AWAKE. No fence is
 * needed in between: the sleeper pays for the ordering. */
typedef uint32_t tessera_doorbell;
#define TESSERA_AWAKE 0u
#define TESSERA_SLEEPS_ON_FUTEX 1u
#define TESSERA_SLEEPS_ON_DESCRIPTOR 2u

#define TESSERA_SECRET_BYTES 16

/* What `try_lookup` returns while the answer is on its way. It is no error class. */
#define TESSERA_NOT_YET (-1)

/* Whom an exchange through the launcher concerns. A host's leader is its lowest rank. */
enum {
  TESSERA_SCOPE_JOB,    /* All ranks, by rank. */
  TESSERA_SCOPE_HOST,   /* The caller's host's ranks, by local rank. Only they call. */
  TESSERA_SCOPE_LEADERS /* The leaders, by host. All ranks call, but only the leaders' buffers are used. */
};

typedef struct tessera_job_services {
  uint32_t size;
  uint32_t version;

  tessera_process (*self)(void);
  int32_t (*job_size)(void);
  int32_t (*local_size)(void); /* How many of the job's processes run on this host. */
  void (*locate)(tessera_process process, tessera_locality* locality); /* Copies, up to `core`. */
  /* Whether this host's processes outnumber the CPUs that they may use. They all get the same answer. */
  int (*crowded)(void);

  /* Maps the host's region of that name, which is all zeros until someone writes to it. Nobody waits: the
   * first to ask makes it. It lasts until the process exits. Returns NULL if memory is short, or if another
   * process asked for another size. */
  void* (*named_region)(const char* name, size_t bytes);
  /* Backs part of a region with memory now, so that a shortage is an error and not a signal later. */
  int (*back_with_memory)(void* start, size_t bytes);

  /* Segments come and go. One process creates a zeroed segment and tells others on its host the key. The
   * memory returns to the system when the last process that attached has detached. */
  int (*create_segment)(size_t bytes, uint64_t* key, void** start);
  int (*attach_segment)(uint64_t key, size_t bytes, void** start);
  void (*detach_segment)(uint64_t key, size_t bytes, void* start);

  tessera_doorbell* (*doorbell)(tessera_process process); /* NULL for a process on another host. */
  void (*wake)(tessera_doorbell* doorbell);

  /* How transports learn each other's addresses. A btl publishes in its `start`, under a key of at most 24
   * letters, digits and underscores, and may look up any process's value afterwards. `*value` lasts until the
   * process exits. A lookup asks the launcher, so make it on first use, and not for all peers. It gives
   * MPI_ERR_NAME if that process published no such value, and MPI_ERR_PROC_ABORTED if it died first. It waits
   * for a process that has yet to start; `try_lookup` does not. */
  int (*publish)(const char* key, const void* value, size_t bytes);
  int (*lookup)(tessera_process process, const char* key, const void** value, size_t* bytes);
  /* TESSERA_SECRET_BYTES random bytes that only the job's processes know. Not for a btl's `start`. */
  const uint8_t* (*secret)(void);
  const char* (*host_name)(tessera_process process); /* For messages. */

  int32_t (*host_count)(void);
  int32_t (*appnum)(void);
  int32_t (*universe_size)(void);
  const char* (*job_name)(void); /* The same on all ranks. Not for a btl's `start`. */
  /* The launcher's attribute of that name, or NULL. The text lasts until the process exits. */
  const char* (*attribute)(const char* name);

  /* Exchanges that need no transport, for setting one up, say. They are far slower than MPI's collectives.
   * The ranks call them in the same order and with the same sizes, one thread at a time, and never from a
   * callback of progress; messages keep moving meanwhile. The scope's first rank is a broadcast's root.
   * They return MPI_ERR_ARG for a bad scope or size, and end the job for any other failure. */
  int (*barrier)(int scope);
  int (*broadcast)(int scope, void* data, size_t bytes);
  int (*allgather)(int scope, const void* own, size_t bytes, void* all);
  /* These leave one copy on each host, which all its ranks may read until they exit. */
  int (*shared_broadcast)(int scope, const void* data, size_t bytes, const void** copy);
  int (*shared_allgather)(int scope, const void* own, size_t bytes, const void** all);

  /* Processes of remote jobs become known through MPI_Comm_spawn and its kin. `locate`, `doorbell`, `lookup`
   * and `host_name` work for them too, with `doorbell` NULL unless the two can share memory. What these give
   * lasts until the btl's `forget`. Each process numbers other jobs for itself, so only names may travel.
   * Each of their hosts but the caller's has a number that no other job's has. */
  uint64_t (*name_of)(tessera_process process);                  /* Not for a btl's `start`. */
  int (*process_named)(uint64_t name, tessera_process* process); /* MPI_ERR_NAME if it is not known. */
  const uint8_t* (*secret_of)(tessera_process process);          /* That of its job. */
  int (*has_met_other_jobs)(void);
  /* Whether transports must reach other hosts: the job spans them, or has connected to a process on one. */
  int (*spans_hosts)(void);
  /* The process's own part of its host's named region, which is an array with a part for each local rank.
   * NULL if `doorbell` is, or if memory is short. */
  void* (*part_of_region)(tessera_process process, const char* name, size_t bytes_each);

  /* Whether the job goes on when processes die. Any may then stop between two stores to shared memory. */
  int (*tolerates_faults)(void);

  /* As `lookup`, but it does not wait for a late process or a slow launcher: the first call for a process may
   * give the launcher a moment to answer, and later calls return at once. After TESSERA_NOT_YET the runtime
   * goes on fetching. Ask again from `progress`, and until then have `reserve` return NULL. */
  int (*try_lookup)(tessera_process process, const char* key, const void** value, size_t* bytes);

  const tessera_locality* (*locality)(tessera_process process); /* It lasts as long as a `doorbell`. */

  /* Whether all that travels over a network must be encrypted. See TESSERA_BTL_ENCRYPTS. */
  int (*must_encrypt)(void);

  /* If the job's ranks fill one host after another, with the same number on each but the last, and are bound
   * alike on all, then that number. Otherwise 0. */
  int32_t (*regular_local_size)(void);
} tessera_job_services;

#endif
