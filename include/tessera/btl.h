/* The btl framework: transports that carry frames between processes, reliably and in order.
 *
 * A frame is a kind, a header and a payload, none of which a btl looks into. Matching, flow control and the
 * protocols for long messages are the host's. A btl that has started lasts until the process exits.
 */
#ifndef TESSERA_BTL_H
#define TESSERA_BTL_H

#include <stddef.h>
#include <stdint.h>
#include <tessera/job.h>

#define TESSERA_BTL_VERSION 1

/* The host's kinds are below this. A btl may use the rest, up to 255, for itself. */
#define TESSERA_BTL_FIRST_OWN_KIND 224u
/* Credit and revocations. Even in a correct program, such a frame may be for a process that has exited. */
#define TESSERA_BTL_IS_NOTICE(kind) ((kind) == 6u || (kind) == 9u)

typedef struct tessera_frame_header {
  uint64_t words[2];
} tessera_frame_header;

/* Hands the host a frame, whose payload need last only for the call. The host may call `connect`, `reserve`
 * and `commit` from here. It returns 0 if it has what it waited for, so that further frames from that process
 * are better left for the next `progress`. */
typedef int tessera_btl_deliver(tessera_process from, uint32_t kind, tessera_frame_header header,
                                const void* payload, size_t bytes);

/* Tells where a frame's payload will end up, so that a btl may put it there itself, and then deliver it from
 * there. Returns NULL if there is no such place. All earlier frames of that process must have been delivered.
 */
typedef void* tessera_btl_place(tessera_process from, uint32_t kind, tessera_frame_header header,
                                size_t bytes);

typedef struct tessera_btl_host {
  uint32_t size;
  tessera_btl_deliver* deliver;
  tessera_btl_place* place;
  /* Tells that a peer has exited or is out of reach for good. `reason` is NULL if it has left in good order.
   * The host ends the job if it needs that peer, so the btl goes on, and drops what it is given for it. */
  void (*lost)(tessera_process peer, const char* reason);
} tessera_btl_host;

/* The beginning of whatever a btl keeps for one peer. The limits are bytes of payload, and never change. */
typedef struct tessera_btl_endpoint {
  size_t eager_limit; /* Longer messages wait until their receive is posted. */
  /* Longer messages are cut into frames between these two sizes, so that the receiver works on one while the
   * sender fills the next. Both are at least 64. */
  size_t smallest_fragment;
  size_t largest_fragment;
  /* Only read if the btl has `send_directly`: it is for pieces of contiguous data between these two sizes. */
  size_t smallest_direct;
  size_t largest_direct;
} tessera_btl_endpoint;

/* The btl rings the doorbell of whoever waits for a frame or for room. */
#define TESSERA_BTL_WAKES 1u
/* The processes that it reaches share memory, which collectives may then use too. */
#define TESSERA_BTL_SHARES_MEMORY 2u
/* It drives an RDMA card. Once one such btl runs, others start only if the user names them. */
#define TESSERA_BTL_RDMA 4u
/* It can deal with the processes of other jobs. If it has declined, it is started again when one is met. */
#define TESSERA_BTL_OTHER_JOBS 8u

/* From `prepare_to_sleep`: nothing tells of work, so a sleeping process calls `progress` very often. */
#define TESSERA_BTL_NO_DESCRIPTOR (-2)

/* A put or a get. */
typedef struct tessera_btl_access {
  void* region;     /* From `open_region`. */
  uint64_t address; /* As the region's owner sees it. */
  void* local;
  size_t bytes;       /* At most 1 GiB. */
  uint64_t* finished; /* `progress` adds one to it when the data has arrived. */
} tessera_btl_access;

typedef struct tessera_btl {
  uint32_t size;
  uint32_t version;
  uint32_t flags;

  /* The query: gets ready to receive, without waiting for any peer. An error class means that it declines. */
  int (*start)(const tessera_btl_host* host);

  /* Cheap and local. Of the btls that reach a peer, the one of the highest priority sends to it. */
  int (*reaches)(tessera_process peer);
  /* Called once per peer, on first use. MPI_ERR_UNSUPPORTED_OPERATION leaves the peer to the next btl. */
  int (*connect)(tessera_process peer, tessera_btl_endpoint** endpoint);

  /* Returns where to write a payload, or NULL if there is no room now. The matching `commit` follows before
   * any other call, and sends the frame. */
  void* (*reserve)(tessera_btl_endpoint* endpoint, size_t bytes);
  void (*commit)(tessera_btl_endpoint* endpoint, uint32_t kind, tessera_frame_header header, size_t bytes);

  /* Delivers some of what has arrived. Returns 0 if there was nothing to do. */
  int (*progress)(void);

  /* All that follows may be NULL. */

  /* Copies part of a long payload into what `reserve` returned, at a multiple of 64 bytes from its start, for
   * a btl that knows a better way than memcpy. */
  void (*fill)(tessera_btl_endpoint* endpoint, void* room, const void* from, size_t bytes);

  /* For a btl that rings no doorbells; with neither, waits keep polling. Returns a descriptor that is
   * readable when `progress` has something to do, TESSERA_BTL_NO_DESCRIPTOR, or -1 if the process must not
   * sleep now. The host calls `progress` once more before it sleeps, and at least ten times a second while it
   * does, so a descriptor that misses an event only costs time. */
  int (*prepare_to_sleep)(void);
  /* How much this btl has sent to other processes and taken in from them, in any one unit. With these,
   * mpiexec can prove that nothing is in flight. Returns 0 if something else may yet happen, such as a
   * time-out. */
  int (*count_traffic)(uint64_t* sent, uint64_t* received);
  /* Called, with `progress` in between, when the last session closes. Returns nonzero once the process could
   * exit without harm to what it has sent. Another session may follow. */
  int (*settle)(void);

  /* Like `commit`, but the frame may wait for company: until the next frame, `flush` or `progress`. It is
   * sure to get some if `more_follows` is set. */
  void (*commit_lazily)(tessera_btl_endpoint* endpoint, uint32_t kind, tessera_frame_header header,
                        size_t bytes, int more_follows);
  void (*flush)(void);

  /* Sends a frame from the user's memory. Returns 0 until the btl has finished with that: the host then makes
   * the same call again, before any other frame to that peer. */
  int (*send_directly)(tessera_btl_endpoint* endpoint, uint32_t kind, tessera_frame_header header,
                       const void* payload, size_t bytes);

  /* Access to a peer's memory: all of these, or none. It has no order, among itself or with frames. */

  /* Opens memory to peers that learn the key, which lasts until `conceal`. Returns NULL if it cannot. */
  void* (*expose)(void* start, size_t bytes, const void** key, size_t* key_bytes);
  void (*conceal)(void* exposed);
  /* Returns NULL if it cannot. The host then moves the data in frames. */
  void* (*open_region)(tessera_btl_endpoint* owner, const void* key, size_t key_bytes);
  void (*close_region)(void* region);
  /* These return 0 if there is no room now. */
  int (*put)(tessera_btl_endpoint* endpoint, const tessera_btl_access* access);
  int (*get)(tessera_btl_endpoint* endpoint, const tessera_btl_access* access);

  /* Only with TESSERA_BTL_OTHER_JOBS. */

  /* The job has met a process on another host. The btl may publish again, for other jobs alone to see. */
  void (*reach_further)(void);
  /* Frees all that is kept for a process that has died, or that is of another job and no longer needed. The
   * host uses its endpoint no more, and the btl no place that it was given for its frames. */
  void (*forget)(tessera_process peer);
} tessera_btl;

#endif
