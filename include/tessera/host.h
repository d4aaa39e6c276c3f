/* Services by which a component talks to the user. A text needs neither a prefix nor a final newline. */
#ifndef TESSERA_HOST_H
#define TESSERA_HOST_H

#include <stdint.h>
#include <tessera/component.h>

#define TESSERA_HOST_SERVICES_VERSION 1

typedef struct tessera_host_services {
  uint32_t size;
  uint32_t version;

  /* Prints the text once per job, however many ranks say it. */
  void (*warn)(const tessera_component* component, const char* text);
  /* Prints the text if <framework>_base_verbose is at least `level`. */
  void (*verbose)(const tessera_component* component, int level, const char* text);
  /* Keeps the text for --explain: why the component declined, say, or which method it chose. */
  void (*note)(const tessera_component* component, const char* text);
  /* Prints the text and ends the job. It does not return. */
  void (*fatal)(const tessera_component* component, const char* text);
} tessera_host_services;

#endif
