/* The smsc framework: copies between the memory of two processes of one host, with no help from the other.
 *
 * The framework opens when a process first has a use for it. The component of the highest priority serves all
 * peers. The runtime trusts no endpoint until it has read a known word through it, and after any failure it
 * moves the data in frames instead. So a component need not find out what the system allows.
 *
 * Different threads may call these at once, each with endpoints of its own.
 */
#ifndef TESSERA_SMSC_H
#define TESSERA_SMSC_H

#include <stddef.h>
#include <stdint.h>

#define TESSERA_SMSC_VERSION 1

/* The most runs in one call. */
#define TESSERA_SMSC_RUNS 256

/* Runs lie in arrays, so this never grows. */
typedef struct tessera_smsc_run {
  void* local;
  uint64_t remote; /* As the peer sees it. */
  size_t bytes;
} tessera_smsc_run;

typedef struct tessera_smsc {
  uint32_t size;

  /* Lets that process and its descendants reach this one's memory. Called once, first. May be NULL. */
  void (*admit)(int32_t launcher_pid);

  /* Returns MPI_SUCCESS or an error class. The endpoint lasts until the process exits. */
  int (*connect)(int32_t pid, void** endpoint);

  /* These copy the runs in order, which are 1 GiB at most together. They return MPI_SUCCESS;
   * MPI_ERR_ACCESS if the system refuses, and nothing was copied; or another error class. */
  int (*read)(void* endpoint, const tessera_smsc_run* runs, size_t count);
  int (*write)(void* endpoint, const tessera_smsc_run* runs, size_t count);
} tessera_smsc;

#endif
