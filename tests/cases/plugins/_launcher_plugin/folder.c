/* A pmi component whose store is a folder of symbolic links, and which knows nothing of hosts.
 * FOLDER_JOB is "RANK SIZE"; the folder is the current one. */
#include <stdio.h>
#include <stdlib.h>
#include <tessera/abi.h>
#include <tessera/component.h>
#include <tessera/pmi.h>
#include <unistd.h>

enum { LONGEST_KEY = 20, LONGEST_VALUE = 12, ROOM = 64 };
typedef struct {
  int rank, size, fences;
} client;

static int join(tessera_pmi_job* job) {
  static client own;
  const char* ticket = getenv("FOLDER_JOB");
  if (!ticket || sscanf(ticket, "%d %d", &own.rank, &own.size) != 2) return TESSERA_PMI_ABSENT;
  job->instance = &own;
  job->rank = own.rank;
  job->job_size = own.size;
  job->longest_key = LONGEST_KEY;
  job->longest_value = LONGEST_VALUE;
  job->text_only = 1;
  return TESSERA_PMI_JOINED;
}

static int put(void* instance, const char* key, const void* value, size_t bytes) {
  const client* own = instance;
  char path[ROOM], text[ROOM];
  snprintf(path, sizeof path, "%d.%s", own->rank, key);
  snprintf(text, sizeof text, "%.*s", (int)bytes, (const char*)value);
  return bytes <= LONGEST_VALUE && symlink(text, path) == 0 ? MPI_SUCCESS : MPI_ERR_OTHER;
}

static int get(void* instance, int32_t rank, const char* key, void* value, size_t* bytes) {
  (void)instance;
  char path[ROOM];
  snprintf(path, sizeof path, "%d.%s", rank, key);
  const ssize_t length = readlink(path, value, LONGEST_VALUE);
  *bytes = (size_t)length;
  return length < 0 ? MPI_ERR_NAME : MPI_SUCCESS;
}

static int fence(void* instance) {
  client* own = instance;
  char key[ROOM], value[ROOM];
  size_t bytes = 0;
  snprintf(key, sizeof key, "fence.%d", own->fences++);
  const int outcome = put(own, key, "here", 4);
  for (int rank = 0; rank < own->size && outcome == MPI_SUCCESS; rank++)
    while (get(own, rank, key, value, &bytes) != MPI_SUCCESS) usleep(1000);
  return outcome;
}

static const tessera_pmi table = {.size = sizeof table,
                                  .version = TESSERA_PMI_VERSION,
                                  .join = join,
                                  .put = put,
                                  .fence = fence,
                                  .get = get};

tessera_component* tessera_component_entry(const tessera_services* services) {
  static tessera_component component = {.size = sizeof component,
                                        .version = TESSERA_COMPONENT_VERSION,
                                        .framework = "pmi",
                                        .name = "folder",
                                        .description = "Joins ranks that share a folder",
                                        .interface_version = TESSERA_PMI_VERSION,
                                        .default_priority = 10,
                                        .interface = &table,
                                        .needed_when = "environment:FOLDER_JOB"};
  (void)services;
  return &component;
}
