/* The pmi framework: a component joins the job of one kind of launcher.
 *
 * The runtime asks the open components to `join`, by descending priority, and keeps the first that does until
 * the process exits. Only the services of host.h may be used before `join` has returned.
 *
 * A component may wait for its launcher: where messages must move meanwhile, the runtime makes the call from
 * a thread of its own. Every struct here begins with its size, and grows only at its end.
 */
#ifndef TESSERA_PMI_H
#define TESSERA_PMI_H

#include <stddef.h>
#include <stdint.h>

#define TESSERA_PMI_VERSION 2

/* What `join` returns. */
enum {
  TESSERA_PMI_JOINED,
  TESSERA_PMI_ABSENT, /* The component's kind of launcher did not start this process; ask the next. */
  TESSERA_PMI_FAILED  /* It did, but cannot be joined. `problem` says why, and no other component is asked. */
};

/* The runtime hands the same one to each component in turn. At first it describes a job of one rank. */
typedef struct tessera_pmi_job {
  uint32_t size;

  void* instance; /* The component's own state, or NULL. Every later call gets it as its first argument. */
  int32_t rank;
  int32_t job_size;
  int32_t appnum;
  int32_t universe_size;
  /* The host's memfd of launch.h, which the runtime then owns. If this stays -1, the runtime makes one
   * for each host, and distributes it with the help of the store. */
  int32_t memory;
  /* Set by a component that is absent because this program was started by one of its launcher's ranks. The
   * launcher's variables in the environment are then only inherited, and mean nothing. */
  int32_t started_by_rank;
  char problem[512]; /* Why the component failed or is absent. */

  /* What `put` can carry. The runtime encodes and cuts values to fit. */
  uint32_t longest_key;
  uint32_t longest_value;
  int32_t text_only; /* Values may hold only letters, digits, '+', '-', '.' and '_'. */
  int32_t gets_wait; /* `get` waits until its key has been put, so that no fence need come between. */

  /* The store may hold the keys of an earlier program of this rank's, as when a script runs several in turn.
   * Needless with `memory`, whose records count those programs. */
  int32_t store_outlives_program;
  int32_t requested; /* Set by the runtime: the user asked for this component by name. */
  char name[256];    /* The launcher's name for the job, if it has one. */

  const char* prefix; /* Set by the runtime: the folder of Tessera's installation. It lasts. */
  /* The launcher sends SIGUSR1 when it has added to the attribute TESSERA_PMI_DEAD_RANKS. */
  int32_t signals_deaths;
  /* The launcher would hang or end the job over a missing program or folder, so the runtime looks first. */
  int32_t spawns_blindly;
  /* Threads may be in `get` during any other call, so a get that waits for a late rank delays no other. */
  int32_t gets_overlap;
} tessera_pmi_job;

/* Each list ends with NULL. */
typedef struct tessera_pmi_program {
  uint32_t size;
  int32_t count;
  const char* const* command;     /* The program, and then its arguments. */
  const char* folder;             /* Absolute. */
  const char* const* environment; /* NAME=VALUE entries that override whatever is inherited. */
  const char* const* hints;       /* The user's other info: a key, its value, the next key and so on. */
} tessera_pmi_program;

typedef struct tessera_pmi_spawn {
  uint32_t size;
  int32_t program_count;
  const tessera_pmi_program* const* programs;
  const char* message; /* For the children: at most 255 letters, digits and any of ",.:-". */

  /* Set by the component. */
  uint64_t job;
  char problem[1024];
} tessera_pmi_spawn;

/* Attributes that the runtime itself asks for. Without the first it has the ranks compare host names, and
 * without the others it asks hwloc. */
#define TESSERA_PMI_PROCESS_MAPPING "PMI_process_mapping" /* In MPICH's notation, as "(vector,(0,2,4))". */
#define TESSERA_PMI_TOPOLOGY "PMI_hwloc_xml"              /* This host's topology, in hwloc's XML. */
#define TESSERA_PMI_TOPOLOGY_FILE "PMI_hwloc_xmlfile"     /* The path of a file that holds it. */
#define TESSERA_PMI_DEAD_RANKS "PMI_dead_processes"       /* As "1,3-5,11". */

typedef void tessera_pmi_set_visitor(void* context, const char* name, const int32_t* ranks, int32_t count);

typedef struct tessera_pmi {
  uint32_t size;
  uint32_t version;

  int (*join)(tessera_pmi_job* job);
  /* Asks the launcher to end the job; the runtime then exits. NULL if the launcher reads the rank's record.
   */
  void (*abort)(void* instance, int code);

  /* The launcher's store, which only a component for jobs of one rank may lack. A key consists of letters,
   * digits, '-' and '_', belongs to the rank that puts it, and is put only once. These return MPI_SUCCESS or
   * an error class, and are called by one thread at a time. */
  int (*put)(void* instance, const char* key, const void* value, size_t bytes);
  /* Waits for all ranks of the job. Afterwards each can get what any had put. */
  int (*fence)(void* instance);
  /* `value` has room for `longest_value` bytes. MPI_ERR_NAME means that the rank put no such key. */
  int (*get)(void* instance, int32_t rank, const char* key, void* value, size_t* bytes);

  /* All that follows may be NULL. */

  /* Nonzero for only the first process of the whole job to ask with this number. */
  int (*is_first)(void* instance, uint64_t subject);
  /* A text that lasts until the next call, or NULL if the launcher has no attribute of that name. */
  const char* (*attribute)(void* instance, const char* name);
  /* Calls `visit` for each of the launcher's process sets that has members in this job. */
  void (*process_sets)(void* instance, tessera_pmi_set_visitor* visit, void* context);
  /* Disconnects from the launcher as the process exits. If MPI is still in use then, `abort` is called
   * instead; in a forked child, neither is. */
  void (*leave)(void* instance);

  /* Starts one job, and does not wait for it to call MPI. Returns MPI_SUCCESS, or else sets `problem`. */
  int (*spawn)(void* instance, tessera_pmi_spawn* order);
  /* These two give NULL, or a text that lasts until the next call: why a spawned job will never connect to
   * its parent, and the message from this job's parent. All ranks ask for the latter, once. */
  const char* (*spawn_failure)(void* instance, uint64_t job);
  const char* (*parent_message)(void* instance);

  /* Names of services. Under `text_only`, services and ports hold only letters, digits and any of ",.:-_",
   * and a service fits a key. These return MPI_SUCCESS, MPI_ERR_NAME if the launcher says no, or
   * MPI_ERR_OTHER if it keeps no names. `*port` lasts until the next call. */
  int (*publish_name)(void* instance, const char* service, const char* port);
  int (*unpublish_name)(void* instance, const char* service, const char* port);
  int (*look_up_name)(void* instance, const char* service, const char** port);

  /* Called once if the job is to outlive its ranks' deaths. Any thread may `report` one, also repeatedly. */
  void (*watch_deaths)(void* instance, void (*report)(int32_t rank));
} tessera_pmi;

#endif
