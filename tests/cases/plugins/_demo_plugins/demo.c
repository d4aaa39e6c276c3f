/* A component of the made-up framework "demo", in plain C. Tests shape it with -D. */
#include <stdio.h>
#include <tessera/abi.h>
#include <tessera/host.h>

#ifndef NAME
#define NAME "plain"
#endif
#ifndef PRIORITY
#define PRIORITY 10
#endif
#ifndef NEEDED_WHEN
#define NEEDED_WHEN NULL
#endif
#ifndef VERSION
#define VERSION TESSERA_COMPONENT_VERSION
#endif
#ifndef INTERFACE_VERSION
#define INTERFACE_VERSION 1
#endif

static const tessera_services* services;
static tessera_component component;

static tessera_parameter radix = {
    .size = sizeof radix,
    .type = TESSERA_PARAMETER_INTEGER,
    .flags = TESSERA_PARAMETER_STEERING,
    .name = "radix",
    .help = "Children of a node; 13 makes the component decline",
    .minimum = 2,
    .maximum = 4096,
    .default_number = 4,
};

static int open_demo(void) {
#ifdef CALL_MISSING_FUNCTION
  void missing_function(void);
  missing_function();
#endif
  if (radix.number == 13) {
    services->host->note(&component, "unlucky radix");
    return MPI_ERR_OTHER;
  }
  services->host->verbose(&component, 5, "opening verbosely");
  puts("opened " NAME);
  return MPI_SUCCESS;
}

static void close_demo(void) { puts("closed " NAME); }

static tessera_component component = {
    .size = sizeof component,
    .version = VERSION,
    .framework = "demo",
    .name = NAME,
    .description = "For tests",
    .interface_version = INTERFACE_VERSION,
    .default_priority = PRIORITY,
    .interface = "none",
    .parameters = &radix,
    .needed_when = NEEDED_WHEN,
    .open = open_demo,
    .close = close_demo,
};

tessera_component* tessera_component_entry(const tessera_services* given) {
  services = given;
  puts("loaded " NAME);
  return &component;
}
