/* The pmi framework: a component joins the job of one kind of launcher.
 *
 * The host asks the open components to `join`, by descending priority, and keeps the first that does until
 * the process exits. Only the `host` services may be used before `join` has returned.
 */
#ifndef TESSERA_PMI_H
#define TESSERA_PMI_H

#include <stddef.h>
#include <stdint.h>

#define TESSERA_PMI_VERSION 1

/* What `join` returns. */
enum {
  TESSERA_PMI_JOINED,
  TESSERA_PMI_ABSENT, /* The component's kind of launcher did not start this process; ask the next. */
  TESSERA_PMI_FAILED  /* It did, but cannot be joined. `problem` says why, and no other component is asked. */
};

/* The host hands the same one, which describes a job of one rank at first, to each component in turn. */
typedef struct tessera_pmi_job {
  uint32_t size;

  int32_t rank;
  int32_t job_size;
  int32_t appnum;
  int32_t universe_size;
  /* The host's memfd of launch.h, which the framework then owns. It makes one itself if this stays -1, which
   * in this version it can do only for a job of one rank. */
  int32_t memory;
  /* Set by a component that is absent because this program was started by one of its launcher's ranks. The
   * launcher's variables in the environment are then only inherited, and mean nothing. */
  int32_t started_by_rank;
  char problem[512];

  /* What `put` can carry. The framework encodes and cuts values to fit. */
  uint32_t longest_key;
  uint32_t longest_value;
  int32_t text_only; /* Values may hold only letters, digits, '+', '-', '.' and '_'. */
  int32_t gets_wait; /* `get` waits until its key has been put, so that no fence need come between. */
} tessera_pmi_job;

typedef struct tessera_pmi {
  uint32_t size;
  uint32_t version;

  int (*join)(tessera_pmi_job* job);
  /* Asks the launcher to end the job; the host then exits. NULL if the launcher reads the rank's record. */
  void (*abort)(int code);

  /* The launcher's store, which only a component for jobs of one rank may lack. A key consists of letters,
   * digits, '-' and '_', belongs to the rank that puts it, and is put only once. These return MPI_SUCCESS or
   * an error class, and are called by one thread at a time. */
  int (*put)(const char* key, const void* value, size_t bytes);
  /* Waits for all ranks of the job. Afterwards each can get what any had put. */
  int (*fence)(void);
  /* `value` has room for `longest_value` bytes. MPI_ERR_NAME means that the rank put no such key. */
  int (*get)(int32_t rank, const char* key, void* value, size_t* bytes);

  /* All that follows may be NULL. */

  /* Nonzero for only the first process of the whole job to ask with this number. */
  int (*is_first)(uint64_t subject);
} tessera_pmi;

#endif
