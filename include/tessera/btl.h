/* The btl framework: transports that carry frames between processes, reliably and in order.
 *
 * A frame is a kind, a header and a payload, none of which a btl looks into. Matching, flow control and the
 * protocols for long messages are the runtime's. `start` makes an instance, which every other call is given,
 * and which lasts until the process exits. Each instance is called by one thread at a time.
 */
#ifndef TESSERA_BTL_H
#define TESSERA_BTL_H

#include <stddef.h>
#include <stdint.h>
#include <tessera/data.h>
#include <tessera/job.h>

#define TESSERA_BTL_VERSION 2

/* The runtime's kinds are below this. A btl may use the rest, up to 255, for itself. */
#define TESSERA_BTL_FIRST_OWN_KIND 224u
/* Credit and revocations. Even in a correct program, such a frame may be for a process that has exited. */
#define TESSERA_BTL_IS_NOTICE(kind) ((kind) == 6u || (kind) == 9u)

/* It travels as it is, and so never grows. */
typedef struct tessera_frame_header {
  uint64_t words[2];
} tessera_frame_header;

struct tessera_btl_host;

/* Hands the runtime a frame, whose payload need last only for the call. The runtime may call `connect`,
 * `reserve`, `commit` and the bulk transfers from here. It returns 0 if it has what it waited for, so that
 * further frames from that process are better left for the next `progress`. */
typedef int tessera_btl_deliver(const struct tessera_btl_host* host, tessera_process from, uint32_t kind,
                                tessera_frame_header header, const void* payload, size_t bytes);

/* Tells where a frame's payload will end up, so that a btl may put it there itself, and then deliver it from
 * there. Returns NULL if there is no such place. All earlier frames of that process must have been delivered.
 */
typedef void* tessera_btl_place(const struct tessera_btl_host* host, tessera_process from, uint32_t kind,
                                tessera_frame_header header, size_t bytes);

/* The runtime's side of one instance. Pass the very pointer that `start` was given, and not a copy. */
typedef struct tessera_btl_host {
  uint32_t size;
  /* An instance talks to those with the same number in other processes. Always 0 unless the btl has the flag
   * TESSERA_BTL_MANY_INSTANCES. */
  uint32_t worker;
  void* runtime; /* Not for the btl. */
  tessera_btl_deliver* deliver;
  tessera_btl_place* place;
  /* Tells that a peer has exited or is out of reach for good. `reason` is NULL if it has left in good order.
   * The runtime ends the job if it needs that peer, so the btl goes on, and drops what it is given for it. */
  void (*lost)(const struct tessera_btl_host* host, tessera_process peer, const char* reason);
} tessera_btl_host;

/* The beginning of whatever a btl keeps for one peer. The table's `endpoint_size` is its size. The limits are
 * bytes of payload, and never change. */
typedef struct tessera_btl_endpoint {
  size_t eager_limit; /* Longer messages go by rendezvous: they wait until their receive is posted. */
  /* Longer messages are cut into frames between these two sizes, so that the receiver works on one while the
   * sender fills the next. Both are at least 64. */
  size_t smallest_fragment;
  size_t largest_fragment;
  /* Only read if the btl has `send_directly`: it is for contiguous fragments between these two sizes. */
  size_t smallest_direct;
  size_t largest_direct;
  size_t smallest_bulk TESSERA_ZERO;  /* Only read if the btl has `send_bulk`. At least 1. */
  uint32_t memory_kinds TESSERA_ZERO; /* The kinds besides host memory that bulk transfers take. */
  uint64_t has_atomics TESSERA_ZERO;  /* Nonzero if the btl's `atomic` works with this peer. */
} tessera_btl_endpoint;

/* The btl rings the doorbell of whoever waits for a frame or for room. */
#define TESSERA_BTL_WAKES 1u
/* The processes that it reaches share memory, which collectives may then use too. */
#define TESSERA_BTL_SHARES_MEMORY 2u
/* It drives an RDMA card. Once one such btl runs, others start only if the user names them. */
#define TESSERA_BTL_RDMA 4u
/* It can deal with the processes of remote jobs. If it has declined, it is started again when one connects.
 */
#define TESSERA_BTL_OTHER_JOBS 8u
/* It may be started more than once in a process, and its instances called by different threads at once. */
#define TESSERA_BTL_MANY_INSTANCES 16u
/* It reaches only its own process, and so needs no `progress` until it is connected. */
#define TESSERA_BTL_ONLY_SELF 32u
/* It encrypts and authenticates its frames if the job's `must_encrypt` says so. In such a job a btl starts
 * only with this flag, TESSERA_BTL_SHARES_MEMORY or TESSERA_BTL_ONLY_SELF. */
#define TESSERA_BTL_ENCRYPTS 64u

/* From `prepare_to_sleep`: nothing tells of work, so a sleeping process calls `progress` very often. */
#define TESSERA_BTL_NO_DESCRIPTOR (-2)

/* One side of a bulk transfer. The runtime owns it, and it lasts until `done`. */
typedef struct tessera_btl_transfer {
  uint32_t size;
  uint64_t id;
  uint64_t ignored_bits; /* Of the id, in a receive. Always 0 unless the btl has `cancel_receive`. */
  void* start;
  size_t bytes;
  const tessera_memory* memory;
  /* The btl calls this once, from `progress` or `forget`, with MPI_SUCCESS or an error class. The runtime may
   * send frames from here. If a receive could not move device memory, of either side, it ends with
   * MPI_ERR_UNSUPPORTED_OPERATION, and the data goes in frames. */
  void (*done)(struct tessera_btl_transfer* transfer, int error_class);
  uint64_t key[4]; /* `send_bulk` writes it, and the runtime carries it to the peer's `receive_bulk`. */
} tessera_btl_transfer;

/* A put, a get or an atomic operation. It need last only for the call. */
typedef struct tessera_btl_access {
  uint32_t size;
  void* region;     /* From `open_region`. */
  uint64_t address; /* As the region's owner sees it. */
  void* local;
  size_t bytes;                 /* At most 1 GiB. */
  uint64_t* finished;           /* `progress` adds one to it when the data has arrived. */
  const tessera_memory* memory; /* Of `local`. Today it is always NULL. */
} tessera_btl_access;

/* Operations on an unsigned integer of 4 or 8 bytes. */
enum {
  TESSERA_BTL_ATOMIC_ADD,
  TESSERA_BTL_ATOMIC_AND,
  TESSERA_BTL_ATOMIC_OR,
  TESSERA_BTL_ATOMIC_XOR,
  TESSERA_BTL_ATOMIC_SWAP,
  TESSERA_BTL_ATOMIC_COMPARE_AND_SWAP
};

typedef struct tessera_btl {
  uint32_t size;
  uint32_t version;
  uint32_t flags;
  uint32_t endpoint_size; /* sizeof(tessera_btl_endpoint). With 0 it ends before `smallest_bulk`. */

  /* The query: gets ready to receive, without waiting for any peer. An error class means that it declines. */
  int (*start)(const tessera_btl_host* host, void** instance);

  /* Cheap and local. Of the btls that reach a peer, the one of the highest priority sends to it. */
  int (*reaches)(void* instance, tessera_process peer);
  /* Called once per peer, on first use. MPI_ERR_UNSUPPORTED_OPERATION leaves the peer to the next btl. */
  int (*connect)(void* instance, tessera_process peer, tessera_btl_endpoint** endpoint);

  /* Returns where to write a payload, or NULL if there is no room now. The matching `commit` follows before
   * any other call, and sends the frame. */
  void* (*reserve)(void* instance, tessera_btl_endpoint* endpoint, size_t bytes);
  void (*commit)(void* instance, tessera_btl_endpoint* endpoint, uint32_t kind, tessera_frame_header header,
                 size_t bytes);

  /* Delivers some of what has arrived. Returns 0 if there was nothing to do. */
  int (*progress)(void* instance);

  /* All that follows may be NULL. */

  /* Copies part of a long payload into what `reserve` returned, at a multiple of 64 bytes from its start, for
   * a btl that knows a better way than memcpy. Without TESSERA_BTL_SHARES_MEMORY, `from` is the whole payload
   * and lasts until the frame is committed, so the btl may send it from there. */
  void (*fill)(void* instance, tessera_btl_endpoint* endpoint, void* room, const void* from, size_t bytes);

  /* For a btl that rings no doorbells; with neither, waits keep polling. Returns a descriptor that is
   * readable when `progress` has something to do, TESSERA_BTL_NO_DESCRIPTOR, or -1 if the process must not
   * sleep now. The runtime calls `progress` once more before it sleeps, and at least ten times a second while
   * it does, so a descriptor that misses an event only costs time. */
  int (*prepare_to_sleep)(void* instance);
  /* How much this btl has sent to other processes and taken in from them, in any one unit. With these,
   * mpiexec can prove that nothing is in flight. Returns 0 if something else may yet happen, such as a
   * time-out. */
  int (*count_traffic)(void* instance, uint64_t* sent, uint64_t* received);
  /* Called, with `progress` in between, when the last session closes. Returns nonzero once the process could
   * exit without harm to what it has sent. Another session may follow. */
  int (*settle)(void* instance);

  /* Like `commit`, but the btl may hold the frame back to share a packet: until the next frame, `flush` or
   * `progress`. With `more_follows`, another frame comes at once. */
  void (*commit_lazily)(void* instance, tessera_btl_endpoint* endpoint, uint32_t kind,
                        tessera_frame_header header, size_t bytes, int more_follows);
  void (*flush)(void* instance);

  /* Sends a frame from the user's memory. Returns 0 until the btl has finished with that: the runtime then
   * makes the same call again, before any other frame to that peer. */
  int (*send_directly)(void* instance, tessera_btl_endpoint* endpoint, uint32_t kind,
                       tessera_frame_header header, const void* payload, size_t bytes);

  /* Access to a peer's memory: all six, or none. It has no order, among itself or with frames. The runtime
   * spins until an access ends, so only the first one to a peer should need a call by that peer. */

  /* Opens memory to peers that learn the key, which lasts until it is deregistered. NULL if it cannot. The
   * first call comes during start-up, and if that one fails, no access is ever made. */
  void* (*register_memory)(void* instance, void* start, size_t bytes, const void** key, size_t* key_bytes);
  void (*deregister_memory)(void* instance, void* registered);
  /* Returns NULL if it cannot. The runtime then moves the data in frames. */
  void* (*open_region)(void* instance, tessera_btl_endpoint* owner, const void* key, size_t key_bytes);
  void (*close_region)(void* instance, void* region);
  /* These return 0 if there is no room now. */
  int (*put)(void* instance, tessera_btl_endpoint* endpoint, const tessera_btl_access* access);
  int (*get)(void* instance, tessera_btl_endpoint* endpoint, const tessera_btl_access* access);

  /* Only with TESSERA_BTL_OTHER_JOBS: the job has connected to a process on another host. The btl may publish
   * again, for remote jobs alone to see. */
  void (*reach_further)(void* instance);
  /* Frees all that is kept for a process that has died, or that is of a remote job and no longer needed. Bulk
   * transfers with it end here, receives with MPIX_ERR_PROC_FAILED. Afterwards the runtime does not use its
   * endpoint, and the btl must not write to any address that `place` gave for its frames. */
  void (*forget)(void* instance, tessera_process peer);

  /* Bulk transfers, from buffer to buffer: all three and `forget`, or none. Many may be under way, in no
   * order, and frames overtake them. The btl queues what it has no room for. */

  /* Offers a buffer, between the `reserve` and the `commit` of its request to send. No data need move until
   * the peer receives. Returns 0 if it cannot, and then `done` is not called. */
  int (*send_bulk)(void* instance, tessera_btl_endpoint* to, tessera_btl_transfer* transfer);
  /* Takes all of the offer with that id and key; or declines it, as it must if `bytes` is 0. Then it returns
   * 0, `done` is not called, and the data goes in frames. */
  int (*receive_bulk)(void* instance, tessera_btl_endpoint* from, tessera_btl_transfer* transfer);
  /* The peer has taken or declined the offer, or is lost, and the buffer is the program's again. `done` may
   * follow. */
  void (*withdraw_bulk)(void* instance, tessera_btl_transfer* transfer);

  /* Makes the bulk transfers tagged messages, with the id as the tag. One peer's sends then match in order,
   * `from` may be NULL for any peer, and a receive's `id` and `bytes` are set to those of its send, with
   * MPI_ERR_TRUNCATE if that is longer. This returns nonzero if the receive had no match, and never will.
   * The runtime may leave this offer unused, and today it does. */
  int (*cancel_receive)(void* instance, tessera_btl_transfer* transfer);

  /* As `get`, and the value is changed too, atomically among the btl's own operations. `local` gets the old
   * value, and may be NULL. Only a compare-and-swap reads `expected`. */
  int (*atomic)(void* instance, tessera_btl_endpoint* endpoint, const tessera_btl_access* access,
                int operation, uint64_t operand, uint64_t expected);
  /* With this, a put may have NULL for `finished`. `progress` adds one to `*finished` when all earlier puts
   * to that peer have arrived. Returns 0 if there is no room now. */
  int (*flush_puts)(void* instance, tessera_btl_endpoint* endpoint, uint64_t* finished);
} tessera_btl;

#endif
