/* The plm framework: reads a scheduler's allocation, and makes the commands that start mpiexec's daemons.
 *
 * Only mpiexec opens these components. It asks them by descending priority, and the two jobs are independent:
 * the first component that reports hosts gives the allocation, and the first that makes a command starts all
 * daemons. So a component may read an allocation and leave the start to ssh.
 *
 * The list in the parameter `plm` limits only which components may start daemons. With "--mca plm ssh" inside
 * a Slurm allocation, the hosts are still Slurm's.
 *
 * In `needed_when`, name a variable of the scheduler; `remote_peers` holds once a daemon is needed. Of the
 * services, only `host` is there. No function may block: mpiexec runs the commands and watches them.
 */
#ifndef TESSERA_PLM_H
#define TESSERA_PLM_H

#include <stdint.h>

#define TESSERA_PLM_VERSION 1

/* What the component's functions return. */
enum {
  TESSERA_PLM_DONE,
  TESSERA_PLM_DECLINED, /* The next component is asked. The explanation is shown if all decline. */
  TESSERA_PLM_FAILED /* The job is refused with the explanation, which should name the cause and the fix. */
};

/* Takes the results of one call. mpiexec owns it, and copies every text. */
typedef struct tessera_plm_reply {
  uint32_t size;
  /* For `make_command`: set it if daemons cannot start other daemons, so that mpiexec starts them all. */
  int32_t only_from_mpiexec;

  /* For `read_allocation`, in the order in which ranks are to fill the hosts. Slots of one name add up. A
   * name has only letters, digits and ".-_:", and does not begin with '-'. Messages quote `origin`, which is
   * the variable or file that named the host. */
  void (*add_host)(struct tessera_plm_reply* reply, const char* name, int32_t slots, const char* origin);
  /* For `make_command`: the program, which is looked for along PATH, and then each argument. */
  void (*add_word)(struct tessera_plm_reply* reply, const char* word);
  /* Why the call declines or fails, in whole sentences. */
  void (*explain)(struct tessera_plm_reply* reply, const char* text);
} tessera_plm_reply;

/* A host that needs a daemon. mpiexec owns it. Name, user and port are safe to put on a command line. */
typedef struct tessera_plm_host {
  uint32_t size;
  const char* name;   /* One that the user typed is in lower case. */
  const char* user;   /* From a hostfile or USER@HOST; otherwise empty. */
  const char* port;   /* From a hostfile; otherwise empty. */
  const char* origin; /* Where the host was named, for messages: "FILE:LINE", an option or a variable. */
} tessera_plm_host;

/* mpiexec owns it, and it lasts for the call. */
typedef struct tessera_plm_launch {
  uint32_t size;
  uint32_t host_count; /* At least 1, and at most the table's `most_hosts_per_command`. */
  const tessera_plm_host* const* hosts;
  const char* const* daemon; /* The program and arguments to run once on each host. NULL ends them. */
} tessera_plm_launch;

typedef struct tessera_plm {
  uint32_t size;
  uint32_t version; /* TESSERA_PLM_VERSION */
  /* Above 1 if one command can start daemons on several hosts. mpiexec may always ask for fewer. */
  uint32_t most_hosts_per_command;

  /* Any function may be NULL. `create` comes before the component's first use, and what it stores in
   * `instance` is passed to the others. If it declines, the component is not used. */
  int (*create)(void** instance, tessera_plm_reply* reply);
  void (*destroy)(void* instance);

  /* Reports the hosts that the scheduler has granted, and none outside an allocation. It is not called if the
   * user has named hosts. */
  int (*read_allocation)(void* instance, tessera_plm_reply* reply);

  /* Makes a command that runs the daemon and lasts as long as it does. For one host, it must connect its
   * standard input and output to the daemon's, unaltered. It runs on mpiexec's host or on another daemon's,
   * in mpiexec's environment and without a terminal. It gets SIGTERM if it is no longer wanted. */
  int (*make_command)(void* instance, const tessera_plm_launch* launch, tessera_plm_reply* reply);
} tessera_plm;

#endif
