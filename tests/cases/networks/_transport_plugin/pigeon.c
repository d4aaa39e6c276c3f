/* An outside btl in C, with nothing but what btl.h requires: each frame is a Unix datagram. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <tessera/abi.h>
#include <tessera/btl.h>
#include <tessera/component.h>

enum { LARGEST_PAYLOAD = 4096 };

struct letter {
  tessera_process from;
  uint64_t kind;
  tessera_frame_header header;
  char payload[LARGEST_PAYLOAD];
};

struct endpoint {
  tessera_btl_endpoint limits;
  struct sockaddr_un address;
  socklen_t length;
};

static const tessera_job_services* job;
static const tessera_btl_host* runtime;
static int own_socket;
static struct letter outgoing;
static size_t outgoing_bytes;
static const struct endpoint* addressee; /* Set until the letter has gone. */

static int start(const tessera_btl_host* host, void** instance) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  socklen_t length = sizeof address;
  runtime = host;
  *instance = NULL; /* There is only one, whose state is static. */
  own_socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  /* With no name given, the kernel makes one up. */
  if (bind(own_socket, (struct sockaddr*)&address, sizeof address.sun_family) != 0 ||
      getsockname(own_socket, (struct sockaddr*)&address, &length) != 0)
    return MPI_ERR_OTHER;
  return job->publish("btl_pigeon", &address, length);
}

static int reaches(void* instance, tessera_process peer) {
  (void)instance;
  return peer != job->self();
}

static int connect_to(void* instance, tessera_process peer, tessera_btl_endpoint** result) {
  (void)instance;
  const void* address = NULL;
  size_t length = 0;
  if (job->lookup(peer, "btl_pigeon", &address, &length) != MPI_SUCCESS) return MPI_ERR_UNSUPPORTED_OPERATION;
  struct endpoint* endpoint = calloc(1, sizeof *endpoint);
  if (endpoint == NULL) return MPI_ERR_NO_MEM;
  endpoint->limits.eager_limit = LARGEST_PAYLOAD;
  endpoint->limits.smallest_fragment = LARGEST_PAYLOAD;
  endpoint->limits.largest_fragment = LARGEST_PAYLOAD;
  memcpy(&endpoint->address, address, length);
  endpoint->length = (socklen_t)length;
  *result = &endpoint->limits;
  return MPI_SUCCESS;
}

static int has_gone(void* instance) {
  (void)instance;
  if (addressee != NULL && (sendto(own_socket, &outgoing, outgoing_bytes, 0,
                                   (const struct sockaddr*)&addressee->address, addressee->length) >= 0 ||
                            errno != EAGAIN))
    addressee = NULL;
  return addressee == NULL;
}

static void* reserve(void* instance, tessera_btl_endpoint* endpoint, size_t bytes) {
  (void)endpoint, (void)bytes;
  return has_gone(instance) ? outgoing.payload : NULL;
}

static void commit(void* instance, tessera_btl_endpoint* endpoint, uint32_t kind, tessera_frame_header header,
                   size_t bytes) {
  outgoing.from = job->self();
  outgoing.kind = kind;
  outgoing.header = header;
  outgoing_bytes = offsetof(struct letter, payload) + bytes;
  addressee = (const struct endpoint*)endpoint;
  has_gone(instance);
}

static int progress(void* instance) {
  struct letter incoming;
  has_gone(instance);
  const ssize_t bytes = recv(own_socket, &incoming, sizeof incoming, 0);
  if (bytes < 0) return 0;
  runtime->deliver(runtime, incoming.from, (uint32_t)incoming.kind, incoming.header, incoming.payload,
                   (size_t)bytes - offsetof(struct letter, payload));
  return 1;
}

static const tessera_btl table = {.size = sizeof table,
                                  .version = TESSERA_BTL_VERSION,
                                  .start = start,
                                  .reaches = reaches,
                                  .connect = connect_to,
                                  .reserve = reserve,
                                  .commit = commit,
                                  .progress = progress,
                                  .settle = has_gone};

tessera_component* tessera_component_entry(const tessera_services* services) {
  static tessera_component component = {.size = sizeof component,
                                        .version = TESSERA_COMPONENT_VERSION,
                                        .framework = "btl",
                                        .name = "pigeon",
                                        .description = "Frames as Unix datagrams",
                                        .interface_version = TESSERA_BTL_VERSION,
                                        .default_priority = 100,
                                        .interface = &table};
  job = services->job;
  return &component;
}
