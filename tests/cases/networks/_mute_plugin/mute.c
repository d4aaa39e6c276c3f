/* The btl pigeon with a descriptor to sleep on that is never signalled, as psm3's is not.
 * With MUTE_OUTAGE set, it counts no traffic, and delivers nothing for its first four seconds. */
#include <stdlib.h>
#include <sys/eventfd.h>
#include <tessera/btl.h>
#include <tessera/component.h>
#include <time.h>

tessera_component* pigeon_entry(const tessera_services* services);

static const tessera_btl* pigeon;
static int descriptor;
static uint64_t frames_sent;
static uint64_t frames_received;
static struct timespec loaded_at;

static void commit(void* instance, tessera_btl_endpoint* endpoint, uint32_t kind, tessera_frame_header header,
                   size_t bytes) {
  ++frames_sent;
  pigeon->commit(instance, endpoint, kind, header, bytes);
}

/* The pigeon delivers one frame at a time. */
static int progress(void* instance) {
  const int delivered = pigeon->progress(instance);
  frames_received += delivered;
  return delivered;
}

static int prepare_to_sleep(void* instance) {
  (void)instance;
  return descriptor;
}

static int count_traffic(void* instance, uint64_t* sent, uint64_t* received) {
  (void)instance;
  *sent = frames_sent;
  *received = frames_received;
  return 1;
}

static int progress_after_outage(void* instance) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec - loaded_at.tv_sec > 4 ? progress(instance) : 0;
}

tessera_component* tessera_component_entry(const tessera_services* services) {
  static tessera_btl table;
  tessera_component* component = pigeon_entry(services);
  pigeon = component->interface;
  descriptor = eventfd(0, EFD_CLOEXEC);
  clock_gettime(CLOCK_MONOTONIC, &loaded_at);
  const int has_outage = getenv("MUTE_OUTAGE") != NULL;

  table = *pigeon;
  table.commit = commit;
  table.progress = has_outage ? progress_after_outage : progress;
  table.prepare_to_sleep = prepare_to_sleep;
  table.count_traffic = has_outage ? NULL : count_traffic;
  component->name = "mute";
  component->interface = &table;
  return component;
}
