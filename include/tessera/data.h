/* Datatypes and reduction operators, as plugins see them. */
#ifndef TESSERA_DATA_H
#define TESSERA_DATA_H

#include <stddef.h>
#include <stdint.h>

#define TESSERA_DATA_SERVICES_VERSION 1

/* Marks a field that may be left out where its struct is initialised. */
#ifdef __cplusplus
#define TESSERA_ZERO = {}
#else
#define TESSERA_ZERO
#endif

/* Kinds of memory besides the host's, as bits. A plugin is given only those that it says it takes. */
#define TESSERA_MEMORY_DEVICE 1u  /* The CPU cannot touch it. */
#define TESSERA_MEMORY_MANAGED 2u /* It moves to whichever of the CPU and a device touches it. */

/* Where a buffer lies; NULL stands for host memory. Only the runtime makes these, and an accelerator
 * component fills them in. */
typedef struct tessera_memory {
  uint32_t kind;
  int32_t device;          /* As this process numbers them. */
  const char* accelerator; /* The component's name, such as "cuda". */
  /* The allocation that holds the buffer. No other in this process ever has its id. */
  uint64_t id;
  void* start;
  size_t bytes;
  /* All of it has pages, which stay until it is freed, so another process or a card may be able to map it. */
  uint32_t is_shareable;
  void* queue; /* The component's own. */
} tessera_memory;

/* The public face of a committed datatype. Only the runtime makes these. All figures are bytes. */
typedef struct tessera_datatype {
  int64_t size;
  int64_t extent;
  int64_t true_lower_bound;
  int64_t true_extent;
  int32_t contiguous; /* Any number of items is one run of bytes, in order, from true_lower_bound. */
} tessera_datatype;

/* The public face of an operator. Only the runtime makes these. */
typedef struct tessera_operator {
  int32_t commutative;
  int32_t predefined; /* A predefined operator is associative but for rounding, and calls no user code. */
} tessera_operator;

/* `count` items of `type`. `base` may be null (MPI_BOTTOM), so do arithmetic on it as an integer.
 * Buffers lie in arrays and in other structs, so this never grows; what it points to may. */
typedef struct tessera_buffer {
  void* base;
  int64_t count;
  const tessera_datatype* type;
  const tessera_memory* memory TESSERA_ZERO;
} tessera_buffer;

typedef struct tessera_data_services {
  uint32_t size;
  uint32_t version;

  const tessera_datatype* (*byte_type)(void);

  /* Move `bytes` of a buffer's packed form, from `offset` on. Either may fall inside an item. */
  void (*pack)(const tessera_buffer* from, int64_t offset, int64_t bytes, void* packed);
  void (*unpack)(const void* packed, int64_t offset, int64_t bytes, const tessera_buffer* to);

  /* Copies as a message would: MPI_ERR_TRUNCATE if `to` is the smaller. */
  int (*copy)(const tessera_buffer* from, const tessera_buffer* to);

  /* result[i] = left[i] op right[i]. `result` may be `left`, `right` or apart from both. While a user's
   * operator runs, other threads may call the plugin for other collectives. */
  int (*reduce)(const tessera_operator* op, const void* left, const void* right, void* result, int64_t count,
                const tessera_datatype* type);

  /* A hash that is equal on all processes for equal type signatures. It is 0 for an empty buffer and for
   * MPI_PACKED, which match whatever has as many bytes. */
  uint64_t (*signature)(const tessera_buffer* buffer);
  /* For messages. A text is cut to fit `capacity` bytes with its final zero; an operator's name lasts. */
  void (*describe_type)(const tessera_datatype* type, char* text, size_t capacity);
  const char* (*operator_name)(const tessera_operator* op);
} tessera_data_services;

#endif
