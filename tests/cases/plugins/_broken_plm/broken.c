/* A plm component in plain C that breaks the rule of plm.h that the variable MISTAKE names. */
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <tessera/component.h>
#include <tessera/plm.h>

static int makes(const char* mistake) { return strcmp(getenv("MISTAKE"), mistake) == 0; }

static int read_allocation(void* instance, tessera_plm_reply* reply) {
  (void)instance;
  reply->add_host(reply, makes("name") ? "-oOption" : "a", makes("slots") ? 0 : 1, "MISTAKE");
  if (makes("result")) return 42;
  return makes("silence") ? TESSERA_PLM_FAILED : TESSERA_PLM_DONE;
}

static int make_command(void* instance, const tessera_plm_launch* launch, tessera_plm_reply* reply) {
  (void)instance;
  if (makes("command")) return TESSERA_PLM_DONE;
  reply->add_word(reply, "example_run");
  reply->add_word(reply, "single");
  for (const char* const* word = launch->daemon; *word; word++) reply->add_word(reply, *word);
  return TESSERA_PLM_DONE;
}

static int make_group_command(void* instance, const tessera_plm_launch* launch, tessera_plm_reply* reply) {
  (void)instance;
  if (makes("command")) return TESSERA_PLM_DECLINED;
  reply->add_word(reply, "false");
  if (!makes("first"))
    reply->add_member(reply, makes("member") ? launch->host_count : 0, makes("label") ? "a b" : "a");
  if (makes("variable")) reply->set_label_variable(reply, "A;B");
  return TESSERA_PLM_DONE;
}

tessera_component* tessera_component_entry(const tessera_services* services) {
  static tessera_plm table = {.size = sizeof table,
                              .version = TESSERA_PLM_VERSION,
                              .read_allocation = read_allocation,
                              .make_command = make_command,
                              .make_group_command = make_group_command};
  static tessera_component component = {.size = sizeof component,
                                        .version = TESSERA_COMPONENT_VERSION,
                                        .framework = "plm",
                                        .name = "broken",
                                        .interface_version = TESSERA_PLM_VERSION,
                                        .default_priority = 100,
                                        .interface = &table,
                                        .needed_when = "environment:MISTAKE"};
  (void)services;
  if (getenv("MISTAKE") && makes("size")) table.size = 8;
  if (getenv("MISTAKE") && makes("none")) table.size = offsetof(tessera_plm, make_group_command);
  return &component;
}
