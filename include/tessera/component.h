/* What every plugin is: a file mca_<framework>_<name>.so that exports one function, which describes it.
 *
 * The runtime loads the file, calls the entry, gives the parameters their values, and calls `open`. The
 * framework then queries the component through its own table. `close` ends that, and `open` may follow again.
 */
#ifndef TESSERA_COMPONENT_H
#define TESSERA_COMPONENT_H

#include <stdint.h>
#include <tessera/services.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TESSERA_COMPONENT_VERSION 2

enum {
  TESSERA_PARAMETER_INTEGER, /* Takes the suffixes k, m and g. */
  TESSERA_PARAMETER_BYTES,   /* An integer that is a size. */
  TESSERA_PARAMETER_BOOLEAN,
  TESSERA_PARAMETER_STRING,
  TESSERA_PARAMETER_CHOICE /* One of `choices`; its number is its place among them. */
};

/* Ranks must agree on the value, so within a communicator the lowest rank's counts. Not for strings. */
#define TESSERA_PARAMETER_STEERING 1u

typedef struct tessera_parameter {
  uint32_t size;
  uint16_t type;
  uint16_t flags;
  struct tessera_parameter* next;
  const char* name; /* Without the prefix <framework>_<component>_. */
  const char* help;
  const char* choices; /* Names with commas between them, as in "auto,ring,tree". */
  int64_t minimum;     /* The range of an integer or a size. */
  int64_t maximum;
  int64_t default_number;
  const char* default_text; /* For a string. */

  /* The runtime writes these before `open`. The texts last until the process exits. */
  int64_t number;
  const char* text;
  const char* full_name;
} tessera_parameter;

typedef struct tessera_component {
  uint32_t size;
  uint32_t version; /* TESSERA_COMPONENT_VERSION */
  const char* framework;
  const char* name;
  const char* description;
  uint32_t interface_version; /* Of the framework's table. The runtime passes over any but its own. */
  int32_t default_priority;   /* The highest wins. Users set <framework>_<name>_priority. */
  const void* interface;      /* The framework's table, which holds the query. */
  tessera_parameter* parameters;

  /* When the plugin is worth loading; NULL means always. One that an include list names is always loaded.
   * Otherwise these conditions decide, joined by "and" and "or", of which "and" binds tighter:
   *   environment:NAME   that variable is set; with NAME=VALUE, to that value
   *   parameter:NAME     the boolean parameter with that full name is set to true
   *   path:PATH          that file exists
   *   library:NAME       that shared library is loaded, or the dynamic linker would find it
   *   remote_peers       the job spans hosts, or shared memory does not reach some peer
   *   requested          only when the include list names it
   * "not" before a condition inverts it.
   * For example: "remote_peers and path:/dev/infiniband or parameter:btl_verbs_force". */
  const char* needed_when;

  /* Either may be NULL. To decline, `open` gives its reason to the runtime's `note` and returns an error
   * class.
   */
  int (*open)(void);
  void (*close)(void);

  /* The runtime writes these before `open`. */
  int32_t priority;
  int32_t verbosity; /* The value of <framework>_base_verbose. */
  int32_t requested; /* Nonzero if the user's include list names the component. */
} tessera_component;

/* The one exported function. It may keep `services`, but does no work: tools call it just for the list. */
__attribute__((visibility("default"))) tessera_component* tessera_component_entry(
    const tessera_services* services);

#ifdef __cplusplus
}
#endif

#endif
