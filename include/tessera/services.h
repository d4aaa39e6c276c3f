/* The runtime's table of services: the only way from a plugin to the rest of Tessera.
 *
 * A struct begins with its size, or has it in its plugin's table, or is made only by the runtime and reached
 * by pointer. Each grows only at its end, so a plugin built against these headers runs in later releases.
 *
 * No service throws. Unless it says otherwise, a service that returns int returns MPI_SUCCESS or an error
 * class. The runtime calls a plugin from one thread at a time, unless a flag in its table allows more.
 */
#ifndef TESSERA_SERVICES_H
#define TESSERA_SERVICES_H

#include <stdint.h>

#define TESSERA_SERVICES_VERSION 1

/* A program that is no rank, such as tessera_info or mpiexec, offers `host` alone. */
typedef struct tessera_services {
  uint32_t size;
  uint32_t version;
  const struct tessera_host_services* host;       /* host.h: talking to the user */
  const struct tessera_job_services* job;         /* job.h: processes, locality and shared memory */
  const struct tessera_data_services* data;       /* data.h: datatypes and reduction operators */
  const struct tessera_message_services* message; /* message.h: messages within a communicator */
  const struct tessera_coll_services* coll;       /* coll.h: what ranks agreed on, and the stack of modules */
  const struct tessera_bcol_services* bcol;       /* bcol.h: the parts of hierarchies */
} tessera_services;

#endif
