/* The coll framework: components that carry out collectives.
 *
 * For each communicator the components that all its ranks have are stacked by priority. A call goes to the
 * first module that offers its operation and does not decline it. One `start` serves the blocking,
 * nonblocking and persistent forms: it never waits, but returns a task that the runtime advances.
 */
#ifndef TESSERA_COLL_H
#define TESSERA_COLL_H

#include <stdint.h>
#include <tessera/data.h>
#include <tessera/message.h>

#define TESSERA_COLL_VERSION 2
#define TESSERA_COLL_SERVICES_VERSION 1

/* The v and w forms of MPI are one operation here. */
typedef enum tessera_coll_operation {
  TESSERA_BARRIER,
  TESSERA_BCAST,
  TESSERA_GATHER,
  TESSERA_GATHERV,
  TESSERA_SCATTER,
  TESSERA_SCATTERV,
  TESSERA_ALLGATHER,
  TESSERA_ALLGATHERV,
  TESSERA_ALLTOALL,
  TESSERA_ALLTOALLV,
  TESSERA_REDUCE,
  TESSERA_ALLREDUCE,
  TESSERA_REDUCE_SCATTER_BLOCK,
  TESSERA_REDUCE_SCATTER,
  TESSERA_SCAN,
  TESSERA_EXSCAN,
  TESSERA_NEIGHBOR_ALLGATHER,
  TESSERA_NEIGHBOR_ALLTOALL
} tessera_coll_operation;

/* Where a team stands in a hierarchy. */
typedef struct tessera_team_traits {
  uint32_t size;
  int32_t level; /* 0 is the innermost. */
  int32_t level_count;
} tessera_team_traits;

/* Some or all of a communicator's ranks. Within a team, ranks are places in `members`. A team lies in other
 * structs, so it never grows; what it points to may. */
typedef struct tessera_team {
  const tessera_communicator* communicator;
  int32_t rank;
  int32_t size;
  const int32_t* members; /* Ranks in the communicator, ascending; NULL if the team is all of them. */
  const tessera_team_traits* traits TESSERA_ZERO; /* NULL outside of a hierarchy. */
} tessera_team;

/* The user gave MPI_IN_PLACE. The runtime has pointed the buffer in question at this rank's part of the other
 * one, so an algorithm need only allow for the overlap. */
#define TESSERA_COLL_IN_PLACE 1u
/* Ranks may start this call in different orders relative to others, so only its tag tells it from them. Such
 * calls come from other modules, never from the user. */
#define TESSERA_COLL_UNORDERED 2u
/* A start of a persistent collective. Each of those has states of its own, as a duplicate of the communicator
 * has, and starts the same call again and again. A program may have thousands, so keep their states small. */
#define TESSERA_COLL_PERSISTENT 4u

/* A call may use the tags from its own up to this many. */
#define TESSERA_COLL_TAGS 256

/* Only the runtime makes these. */
typedef struct tessera_neighbors {
  int32_t source_count;
  int32_t destination_count;
  const int32_t* sources; /* Ranks may repeat, and may be MPI_PROC_NULL. */
  const int32_t* destinations;
  /* Nonzero for a grid: what goes to destination i then arrives as block i ^ 1, and otherwise in order. */
  int32_t cartesian;
} tessera_neighbors;

/* One collective. It, and all that it points to, lasts until its task is destroyed.
 *
 * Where an operation has equal blocks for all ranks, `send` or `receive` is the first, and the others follow
 * at intervals of count * extent. Where they differ, the array of blocks has one for each rank or neighbour.
 * A broadcast has its one buffer in both places. In both reduce-scatters `send` is the whole input and
 * `receive` this rank's result; TESSERA_REDUCE_SCATTER has the input's parts in `send_blocks` too.
 * A buffer that MPI calls insignificant on this rank is empty. */
typedef struct tessera_coll_call {
  uint32_t size;
  tessera_coll_operation operation;
  uint32_t flags;
  int32_t tag;
  tessera_team team;
  int32_t root;
  const tessera_operator* op;
  tessera_buffer send;
  tessera_buffer receive;
  const tessera_buffer* send_blocks;
  const tessera_buffer* receive_blocks;
  const tessera_neighbors* neighbors;
  const char* name; /* The MPI function that made the call, or NULL if a plugin did. */
} tessera_coll_call;

/* What `advance` returns, if not an error class: MPI_SUCCESS ends the task too. */
#define TESSERA_COLL_WAITING (-1)  /* It could do nothing; the process may sleep until it is woken. */
#define TESSERA_COLL_ADVANCED (-2) /* It did something, and has more to do. */
/* What `start` returns to pass a call on. All ranks must then do so. */
#define TESSERA_COLL_DECLINED (-3)

/* The beginning of whatever a component keeps for a collective under way. The table's `task_size` is its
 * size. */
typedef struct tessera_coll_task {
  int (*advance)(struct tessera_coll_task* task);
  void (*destroy)(struct tessera_coll_task* task);
} tessera_coll_task;

/* The beginning of whatever a component keeps for a team. A communicator's duplicates share its modules. */
typedef struct tessera_coll_module {
  uint32_t size;
  uint32_t operations; /* Bit n is set if it offers operation n. */

  /* `*state` is the module's own, and at first NULL. A communicator has one for its nonblocking calls and one
   * for the rest, and ranks keep a common order only within each. `*task` is left NULL if the
   * collective is done already. Returns MPI_SUCCESS, an error class or TESSERA_COLL_DECLINED. */
  int (*start)(struct tessera_coll_module* module, void** state, const tessera_coll_call* call,
               tessera_coll_task** task);
  /* Frees a state that is not NULL, when its communicator is gone. Ranks get here at different times. */
  void (*forget)(struct tessera_coll_module* module, void* state);
  void (*destroy)(struct tessera_coll_module* module);
} tessera_coll_module;

/* The component builds hierarchies of bcols, which are opened only if some component does. */
#define TESSERA_COLL_HIERARCHICAL 1u
/* The component compares the ranks' calls. While it is open, all calls have one order and one state. */
#define TESSERA_COLL_ONE_ORDER 2u
/* Different threads may be in `start`, `advance` and a task's `destroy` at once, for different communicators,
 * which may share a module. Without this, a collective that the component may take stops all other threads.
 */
#define TESSERA_COLL_CONCURRENT 4u

typedef struct tessera_coll {
  uint32_t size;
  uint32_t version;
  uint32_t flags;

  /* Local and cheap, and all ranks must decide alike. Leaves `*module` NULL to stay out. The communicator may
   * be freed before the module is: later calls bring their own. */
  int (*query)(const tessera_team* team, tessera_coll_module** module);

  uint32_t task_size TESSERA_ZERO; /* sizeof(tessera_coll_task). With 0 it ends after `destroy`. */
  /* The kinds of memory besides the host's that its modules take. The runtime may stage a buffer of any kind
   * in host memory, and today it stages all. */
  uint32_t memory_kinds TESSERA_ZERO;
} tessera_coll;

/* The range includes both ends. */
typedef struct tessera_coll_range {
  int64_t least;
  int64_t most;
} tessera_coll_range;

/* The user's choice of an algorithm, for calls whose team and size lie in all three ranges. */
typedef struct tessera_coll_rule {
  tessera_coll_operation operation;
  const char* algorithm; /* "auto" leaves the choice to the component. */
  tessera_coll_range ranks;
  tessera_coll_range hosts;
  tessera_coll_range bytes;
} tessera_coll_rule;

typedef struct tessera_coll_services {
  uint32_t size;
  uint32_t version;

  /* The value of a steering parameter on the lowest rank, by its full name; `otherwise` if there is none. */
  int64_t (*agreed)(const tessera_communicator* communicator, const char* parameter, int64_t otherwise);

  /* Like a module's `start`, but tries the modules of the call's communicator that lie below `module`, or all
   * of them if that is NULL. The team must be the whole communicator. The call must be marked
   * TESSERA_COLL_UNORDERED unless it keeps its place in the order of the user's calls: it does if this is
   * done from within `start`, or if the module takes every operation and passes all on in the order it got
   * them. */
  int (*start_below)(const tessera_coll_module* module, const tessera_coll_call* call,
                     tessera_coll_task** task);

  /* For messages: its name, or else its size. The text is cut to fit `capacity` bytes with its final zero. */
  void (*describe_communicator)(const tessera_communicator* communicator, char* text, size_t capacity);

  /* Lists the rules that the ranks agreed on, strongest first, and returns NULL after the last. */
  const tessera_coll_rule* (*rule)(const tessera_communicator* communicator, int32_t index);

  /* Only within `start`: the place in the program that has made the call, as a mark that `warn` and `fatal`
   * name, on any rank. It is empty if it does not fit. */
  void (*mark_call_site)(char* text, size_t capacity);
} tessera_coll_services;

#endif
