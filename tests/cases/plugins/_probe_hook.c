/* A hook in C that prints the program's messages and sends, and breaks the rule that the variable FAULT
 * names. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tessera/hook.h>

static void print(const char* event, const tessera_hook_message* message) {
  if (!message->is_internal)
    printf("%s: peer %d, source %d, tag %d, %d bytes, context %llu\n", event, (int)message->peer,
           message->source, message->tag, (int)message->bytes, (unsigned long long)message->context);
}

static void sent(void* self, const tessera_hook_message* message) { print("sent", message); }
static void arrived(void* self, const tessera_hook_message* message) { print("arrived", message); }

static void begins(void* self, const tessera_hook_call* call) {
  if (strcmp(call->name, "MPI_Send") == 0) printf("begins MPI_Send\n");
}

static void ends(void* self, const tessera_hook_call* call) {
  if (strcmp(call->name, "MPI_Send") == 0) printf("ends MPI_Send of %d bytes\n", (int)call->bytes);
}

static const void* take_report(void* self, size_t* bytes) { return NULL; }

tessera_component* tessera_component_entry(const tessera_services* services) {
  static tessera_hook table = {.size = sizeof table,
                               .call_begins = begins,
                               .call_ends = ends,
                               .message_sent = sent,
                               .message_arrived = arrived};
  static tessera_component component = {.size = sizeof component,
                                        .version = TESSERA_COMPONENT_VERSION,
                                        .framework = "hook",
                                        .name = "probe",
                                        .description = "",
                                        .interface_version = TESSERA_HOOK_VERSION,
                                        .interface = &table};
  if (getenv("FAULT") != NULL) table.take_report = take_report;
  return &component;
}
