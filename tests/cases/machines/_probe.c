/* A plugin that publishes two values and keeps the services of job.h, for a program that is linked to it. */
#include <tessera/abi.h>
#include <tessera/btl.h>
#include <tessera/component.h>

const tessera_job_services* job;

static int publish_and_decline(void) {
  enum { LONG = 70000 };
  static unsigned char value[LONG];
  for (int i = 0; i < LONG; i++) value[i] = (unsigned char)(i + job->self());
  job->publish("long", value, LONG);
  job->publish("empty", value, 0);
  return MPI_ERR_OTHER;
}

tessera_component* tessera_component_entry(const tessera_services* services) {
  static tessera_btl table = {.size = sizeof table, .version = TESSERA_BTL_VERSION};
  static tessera_component component = {.size = sizeof component,
                                        .version = TESSERA_COMPONENT_VERSION,
                                        .framework = "btl",
                                        .name = "probe",
                                        .description = "Shows the services to a test",
                                        .interface_version = TESSERA_BTL_VERSION,
                                        .interface = &table,
                                        .open = publish_and_decline};
  if (services) job = services->job;
  return &component;
}
