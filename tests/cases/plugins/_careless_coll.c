/* A coll component that breaks the rule of coll.h which FAULT names. */
#include <stddef.h>
#include <tessera/abi.h>
#include <tessera/coll.h>
#include <tessera/component.h>

enum fault { NONE, NO_QUERY, NO_DESTROY, BAD_RESULT, EMPTY_TASK };

#ifndef FAULT
#define FAULT NONE
#endif
#ifndef VERSION
#define VERSION TESSERA_COMPONENT_VERSION
#endif

static const enum fault fault = FAULT;

static int start(tessera_coll_module* module, void** state, const tessera_coll_call* call,
                 tessera_coll_task** task) {
  static tessera_coll_task empty;
  (void)module, (void)state, (void)call;
  if (fault == BAD_RESULT) return TESSERA_COLL_WAITING;
  *task = &empty;
  return MPI_SUCCESS;
}

static void destroy(tessera_coll_module* module) { (void)module; }

static int query(const tessera_team* team, tessera_coll_module** result) {
  static tessera_coll_module module = {.size = sizeof module, .operations = ~0U, .start = start};
  (void)team;
  if (fault != NO_DESTROY) module.destroy = destroy;
  *result = &module;
  return MPI_SUCCESS;
}

tessera_component* tessera_component_entry(const tessera_services* services) {
  static tessera_coll table = {.size = sizeof table, .version = VERSION};
  static tessera_component component = {.size = sizeof component,
                                        .version = VERSION,
                                        .framework = "coll",
                                        .name = "careless",
                                        .interface_version = VERSION,
                                        .default_priority = 500,
                                        .interface = &table};
  (void)services;
  if (fault != NO_QUERY) table.query = query;
  return &component;
}
