/* The hook framework: tools that watch a process's MPI calls and messages. Several may run at once.
 *
 * A hook is loaded only if the parameter "hook" names it, or a flag such as --profile stands for it; its
 * `needed_when` is not consulted. It lasts until the process exits. Hooks get each event by descending
 * priority, on the thread that caused it, and one event at a time. A hook never calls MPI. Its state must not
 * have a static destructor, since `process_ends` comes later.
 *
 * The runtime owns the structs that describe events. They last only for the call, and grow at their ends.
 */
#ifndef TESSERA_HOOK_H
#define TESSERA_HOOK_H

#include <stddef.h>
#include <stdint.h>
#include <tessera/component.h>
#include <tessera/job.h>

#define TESSERA_HOOK_VERSION 1

/* Bits of tessera_hook_call.kinds. All but the first are known only when the call ends. */
#define TESSERA_CALL_POLLS 1u /* MPI_Test, MPI_Iprobe and their kin. */
#define TESSERA_CALL_SENDS 2u
#define TESSERA_CALL_RECEIVES 4u /* Or probes. */
#define TESSERA_CALL_ONE_SIDED 8u
#define TESSERA_CALL_COLLECTIVE 16u
#define TESSERA_CALL_ROOTED 32u

/* One MPI call. Those that callbacks make nest inside it. Times are nanoseconds of CLOCK_MONOTONIC. */
typedef struct tessera_hook_call {
  uint32_t size;
  int32_t thread;   /* As gettid(2) gives it. */
  const char* name; /* It lasts until the process exits. */
  int64_t start;
  /* These are 0 until the call ends. */
  int64_t duration;
  int64_t nested; /* The part of the duration that was spent in nested calls. */
  int64_t bytes;  /* The data that the call's arguments describe. */

  uint64_t site; /* Stands for the place in the program that made the call; see `mark_site`. */
  uint32_t kinds;
  /* How many calls from that site this stands for: more than 1 only if every hook has `takes_samples`. */
  uint32_t weight;
  /* These too are known only at the end, and only of calls that move data or probe. */
  const char* communicator; /* As in messages, and so perhaps with a mark; or NULL. */
  int64_t peer;             /* The process that the call names, or -1. */
  int32_t tag;              /* Negative for none, or for a wildcard. */
} tessera_hook_call;

/* A message whose envelope has left or has arrived. Data that collectives and windows move directly through
 * shared memory or by RDMA makes no message. */
typedef struct tessera_hook_message {
  uint32_t size;
  uint32_t is_internal; /* Nonzero if the runtime sends it, as for a collective, and not the program. */
  tessera_process peer;
  uint64_t context; /* Stands for the communicator, and is the same at both ends. */
  int32_t source;   /* The sender's rank in the communicator. */
  int32_t tag;
  int64_t bytes;
} tessera_hook_message;

/* Values of tessera_hook_buffer.element_kind. */
enum { TESSERA_ELEMENT_OTHER, TESSERA_ELEMENT_INTEGER, TESSERA_ELEMENT_FLOATING };

/* The memory that a call's count and datatype span, where it must be all of one object of the program. */
typedef struct tessera_hook_buffer {
  uint32_t size;
  uint32_t element_kind;
  int64_t element_size;
  const void* start;
  int64_t bytes;
  const char* contents; /* As in "64 x MPI_DOUBLE". */
  const char* call;     /* The call and the mark of its site, as in "MPI_Send in MARK". */
} tessera_hook_buffer;

enum {
  TESSERA_HOOK_PENDING_SEND,
  TESSERA_HOOK_PENDING_RECEIVE,
  TESSERA_HOOK_PENDING_OTHER,  /* Any other request. */
  TESSERA_HOOK_PENDING_MESSAGE /* A message that has arrived, and that no receive has taken. */
};

/* A request that the program has neither waited for nor freed, or a message that it has not received. */
typedef struct tessera_hook_pending {
  uint32_t size;
  uint32_t kind;
  uint32_t is_complete;
  int64_t count;     /* How many like ones this stands for. */
  const char* where; /* As in "from rank 1 with tag 5 on MPI_COMM_WORLD". Empty if nothing is known. */
  int64_t bytes;     /* Of a message. */
} tessera_hook_pending;

/* What the runtime offers to hooks, besides the services of every plugin. */
typedef struct tessera_hook_services {
  uint32_t size;

  /* Prints the text on standard error, after "tessera: ". */
  void (*print)(const char* text);
  /* Nonzero for only the first process that asks with this text, among all that the launcher has started. */
  int (*is_first)(const char* text);
  /* The value of a parameter of the runtime that names a file, or NULL if it is not set. In a program that a
   * rank has started, the name gains ".pid-N", so that the rank's own file is kept. It lasts until the next
   * call. */
  const char* (*output_file)(const char* parameter);
  /* Only in `session_ends`: visits what that session leaves behind. */
  int (*list_pending)(uint32_t session, void (*visit)(void* context, const tessera_hook_pending*),
                      void* context);

  /* Naming a site means reading debug information, so texts hold marks until they are shown. A mark means the
   * same in every process. `print` names them, and so does `name_sites`. Results last until the next call. */
  const char* (*mark_site)(uint64_t site);
  const char* (*name_sites)(const char* text);
  /* Nonzero if the launcher prints interim reports. */
  int (*has_interim_reports)(void);
} tessera_hook_services;

/* Every function may be NULL. Calls and messages cost time only if some hook watches them. */
typedef struct tessera_hook {
  uint32_t size;

  /* Called once, in the first MPI_Init or MPI_Session_init. What it puts in `*self` is passed to the others.
   * To fail that MPI call, it gives the cause and the fix to `note`, and returns an error class. */
  int (*start)(const tessera_hook_services* services, void** self);
  /* A session or the world model opens while no other is open: after `start`, and perhaps again later. */
  void (*first_session_begins)(void* self);
  /* In MPI_Session_finalize, and in MPI_Finalize with the session 0. `call` is that function's name. */
  void (*session_ends)(void* self, uint32_t session, const char* call);

  /* The call that starts the hooks is reported only if it opens the world model, and only as it ends. */
  void (*call_begins)(void* self, const tessera_hook_call* call);
  void (*call_ends)(void* self, const tessera_hook_call* call);
  /* These run inside a transport's progress, so they should be brief. */
  void (*message_sent)(void* self, const tessera_hook_message* message);
  void (*message_arrived)(void* self, const tessera_hook_message* message);

  /* The process may soon be ended without notice: a wait has lasted long, or no session is open. */
  void (*flush)(void* self);
  /* The process exits or aborts. Calls under way have been reported as ended, and no event follows. */
  void (*process_ends)(void* self, int aborts);

  /* A report on the whole job; a hook has all three or none. In MPI_Finalize the runtime takes a report from
   * each rank that runs the hook, merges them in rank order, and has the lowest of those ranks print the
   * result. The returned bytes must last until the hook's next call. NULL means that there is no report. */
  const void* (*take_report)(void* self, size_t* bytes);
  const void* (*merge_reports)(void* self, const void* lower, size_t lower_bytes, const void* higher,
                               size_t higher_bytes, size_t* bytes);
  void (*print_report)(void* self, const void* report, size_t bytes);

  /* Nonzero if a sample will do of the calls from a site that polls very often. */
  int takes_samples;
  /* A receive has matched the message; and, at the sender, the clear to send of a rendezvous has come. */
  void (*message_matched)(void* self, const tessera_hook_message* message);
  void (*send_cleared)(void* self, const tessera_hook_message* message);
  void (*control)(void* self, int level); /* MPI_Pcontrol */
  /* Only while the hook "check" runs, and for a sample of each site's calls. It comes within the call. */
  void (*buffer_named)(void* self, const tessera_hook_buffer* buffer);

  /* A report so far, for a job that ends without MPI_Finalize. It is asked for about twice a second, and at
   * the end. mpiexec then merges and prints the ranks' latest, in a hook that it has started with no job: of
   * all services that one may use only the host's, `print`, `output_file` and `name_sites`. */
  const void* (*interim_report)(void* self, size_t* bytes);
} tessera_hook;

#endif
