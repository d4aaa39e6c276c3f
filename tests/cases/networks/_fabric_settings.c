/* Stands in for libfabric, and prints the variables that it would read when it is loaded. */
#include <stdio.h>
#include <stdlib.h>

static const char* setting(const char* name) {
  const char* value = getenv(name);
  return value != NULL ? value : "unset";
}

__attribute__((constructor)) static void print_settings(void) {
  printf("monitor %s, cache of EFA %s\n", setting("FI_MR_CACHE_MONITOR"), setting("FI_EFA_MR_CACHE_ENABLE"));
}
