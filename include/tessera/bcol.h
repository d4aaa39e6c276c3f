/* The bcol framework: collectives on one level of a hierarchy.
 *
 * A bcol's table is a tessera_coll, whose `query` and `start` get a team that may be any subset of a
 * communicator. Its members start their calls in the same order, unless a call is TESSERA_COLL_UNORDERED.
 */
#ifndef TESSERA_BCOL_H
#define TESSERA_BCOL_H

#include <stdint.h>
#include <tessera/coll.h>

#define TESSERA_BCOL_VERSION 2
#define TESSERA_BCOL_SERVICES_VERSION 1

/* A bcol may use the tags from its call's own up to this many. */
#define TESSERA_BCOL_TAGS 32

/* A communicator's hierarchies. As these are bits, a question may name several. */
#define TESSERA_TOPOLOGY_FULL 1u
#define TESSERA_TOPOLOGY_ORDERED 2u /* Its groups are runs of ranks, for operators that do not commute. */
#define TESSERA_TOPOLOGY_ANY 3u

typedef struct tessera_bcol_services {
  uint32_t size;
  uint32_t version;

  /* "Was it requested?": whether the user's choices let this rank open that bcol. Local. */
  int (*requested)(const char* name);

  /* "Is it used?": whether that bcol is part of one of those hierarchies on any rank. This starts a MAX
   * allreduce, which no hierarchical component carries out, so all ranks must ask, with a tag of their
   * current call. It returns as a module's `start` does, and `*used` is 0 or 1 once the task has ended. */
  int (*ask_used)(const tessera_communicator* communicator, int32_t tag, const char* name,
                  uint32_t topologies, int32_t* used, tessera_coll_task** task);

  /* For those who build hierarchies. The first lists the bcols that all ranks have, by descending priority,
   * and returns NULL after the last. The second is for `query`: it says that this rank uses one. */
  const tessera_coll* (*available)(const tessera_communicator* communicator, int32_t index,
                                   const char** name);
  int (*record_use)(const tessera_communicator* communicator, const char* name, uint32_t topologies);
} tessera_bcol_services;

#endif
