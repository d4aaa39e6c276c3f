/* The accelerator framework: copies to and from memory that a device's driver has allocated.
 *
 * The framework opens at the first call that takes a buffer. A component names its driver in `needed_when`,
 * as in "library:libcuda.so.1", and its own name is the kind of memory in MPI's info keys. Of the components
 * whose drivers the program has loaded, the one of the highest priority serves all buffers from then on. It
 * must never load or start the driver, nor make a context.
 *
 * A function that returns a text returns NULL for success, and otherwise the driver's call and its reason.
 * The text lasts until the thread's next call. Any threads may call these at once, whichever device is
 * current in them, and a call leaves that as it was.
 */
#ifndef TESSERA_ACCELERATOR_H
#define TESSERA_ACCELERATOR_H

#include <stddef.h>
#include <stdint.h>
#include <tessera/data.h>

#define TESSERA_ACCELERATOR_VERSION 1

enum { TESSERA_COPY_TO_HOST, TESSERA_COPY_FROM_HOST, TESSERA_COPY_ON_DEVICES };

/* `rows` runs of `width` bytes each. A pitch leads from one to the next, and is at least the width; in host
 * memory it is just that. The runtime makes these. */
typedef struct tessera_accelerator_copy {
  uint32_t direction;
  void* to;
  const void* from;
  size_t width;
  size_t rows;
  size_t to_pitch;
  size_t from_pitch;
} tessera_accelerator_copy;

/* What another process of the host needs to map an allocation. It travels as it is, and so never grows. */
typedef struct tessera_accelerator_handle {
  unsigned char bytes[64];
} tessera_accelerator_handle;

typedef struct tessera_accelerator {
  uint32_t size;

  /* Whether the program has loaded the driver. It is asked again whenever a library has been loaded. The
   * other functions are called only after it has said yes. */
  int (*is_loaded)(void);

  /* Fills in `memory`, which is all zeros, unless the address is host memory. It is called for every buffer,
   * so that answer must be quick. `queue` is a stream of copies that can reach the memory. */
  const char* (*classify)(const void* address, tessera_memory* memory);

  /* Starts a copy, behind the queue's earlier ones. It must not wait for the program's own streams. */
  const char* (*copy)(void* queue, const tessera_accelerator_copy* copy);
  /* Gives an event that follows the queue's copies so far. If it fails, those must have ended. */
  const char* (*record)(void* queue, void** event);
  /* Returns once the data of those copies is in place, and takes the event back. */
  const char* (*await)(void* queue, void* event);

  /* The rest may be NULL, and the runtime copes with their failures. */

  /* Both or none. Makes whole pages of host memory fast to copy, for all queues. */
  const char* (*pin)(void* queue, void* start, size_t bytes);
  const char* (*unpin)(void* queue, void* start);

  /* All three or none. `map` gives the start of the peer's allocation, for the queue's copies. */
  const char* (*share)(const tessera_memory* memory, tessera_accelerator_handle* handle);
  const char* (*map)(void* queue, const tessera_accelerator_handle* handle, void** start);
  const char* (*unmap)(void* queue, void* start);
} tessera_accelerator;

#endif
