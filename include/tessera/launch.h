/* The launch protocol: what a launcher and the ranks on its host tell each other.
 *
 * They share one memfd per job and host. It holds a tessera_launch_header, an entry for each rank of the job,
 * a record and a notice for each rank of this host, the hosts' names, the list of deaths, and last the arena
 * from which ranks take shared memory. Nobody waits for anybody to fill it in, and it vanishes with the last
 * process that uses it.
 *
 * Fields marked "atomic" change while others read them. The rest is written before any rank starts.
 *
 * Record locks (fcntl) on the memfd tell who is alive, since the kernel drops them at exit, does not hand
 * them to a forked child, and translates their owners between pid namespaces. The launcher locks the byte at
 * TESSERA_LAUNCHER_LOCK, and the process that acts as local rank N the byte at TESSERA_RANK_LOCKS + N.
 */
#ifndef TESSERA_LAUNCH_H
#define TESSERA_LAUNCH_H

#include <stdint.h>
#include <tessera/job.h>

#define TESSERA_LAUNCH_VERSION 1

/* Each rank's environment has "RANK:DESCRIPTOR:PID:COOKIE" under this name, the cookie in hexadecimal. The
 * memfd is inherited as DESCRIPTOR; if a wrapper closed that, it is /proc/PID/fd/DESCRIPTOR. */
#define TESSERA_LAUNCH_VARIABLE "TESSERA_LAUNCH"
/* The process that becomes the rank overwrites the first character with this, which tells its children. */
#define TESSERA_LAUNCH_TAKEN '-'

#define TESSERA_LAUNCHER_LOCK 0
#define TESSERA_RANK_LOCKS 1

#define TESSERA_LAUNCH_NAME_BYTES 256
#define TESSERA_LAUNCH_CPU_WORDS 128
#define TESSERA_LAUNCH_MESSAGES 256
#define TESSERA_WAIT_TEXT_BYTES 528

/* Values of tessera_launch_header.oversubscription. */
#define TESSERA_OVERSUBSCRIPTION_UNDECIDED 0u
#define TESSERA_OVERSUBSCRIBED 1u
#define TESSERA_NOT_OVERSUBSCRIBED 2u

typedef struct tessera_launch_header {
  /* These three keep their places in every version. */
  uint64_t cookie; /* Random: tells this job's memory from whatever else a descriptor may have become. */
  uint32_t version;
  uint32_t size; /* Of this header. */

  uint64_t entries_offset; /* tessera_rank_entry[job_size], by rank. */
  uint64_t records_offset; /* tessera_rank_record[local_size], by local rank. */
  uint64_t arena_offset;   /* A multiple of the page size. The arena reaches to the end of the memfd. */

  int32_t job_size;
  int32_t local_size;
  int32_t universe_size;
  int32_t host; /* This host's number, as in tessera_locality. */
  char host_name[TESSERA_LAUNCH_NAME_BYTES];

  int32_t usable_cpus; /* How many CPUs the launcher gave to this host's ranks together. */
  int32_t cpu_quota;   /* The cgroup's quota in whole CPUs, or 0 for none. */
  /* A wrapper may have changed a rank's mask, so each rank adds its own to the union and then counts itself.
   */
  uint64_t mask_union[TESSERA_LAUNCH_CPU_WORDS]; /* atomic */
  uint32_t masks_added;                          /* atomic */
  uint32_t oversubscription;                     /* atomic: set once, by the first rank that must know. */

  uint32_t first_to_abort; /* atomic: 1 + that process's local rank, or 0. */
  uint32_t reserved;

  uint64_t messages_said[TESSERA_LAUNCH_MESSAGES]; /* atomic: hashes of once-per-job messages; 0 is free. */

  uint64_t host_names_offset; /* char[host_count][TESSERA_LAUNCH_NAME_BYTES], by host number. */
  int32_t host_count;
  int32_t reserved_too;

  /* The launcher's abstract Unix socket for requests, without the leading zero byte; empty if it has none. */
  char request_socket[32];

  /* Where faults are tolerated, the launcher lists each rank of the job that has died, on every host in the
   * same order. It then counts it (release), and wakes the host's ranks. */
  uint64_t deaths_offset; /* int32_t[job_size] */
  uint32_t death_count;   /* atomic */
  uint32_t tolerates_faults;

  uint32_t spawned;                     /* Nonzero if the job has a parent; see TESSERA_REQUEST_PARENT. */
  uint32_t waits_for_debugger;          /* atomic: ranks stay in MPI_Init while it is nonzero. */
  uint8_t secret[TESSERA_SECRET_BYTES]; /* Random, and the same on all hosts. */

  uint64_t notices_offset; /* tessera_rank_notice[local_size], before the arena; 0 if there are none. */
} tessera_launch_header;

typedef struct tessera_rank_entry {
  tessera_locality locality;
  int32_t appnum;
  int32_t reserved;
} tessera_rank_entry;

/* Values of tessera_rank_record.state. Sessions may take a rank from finalized to running again. */
#define TESSERA_RANK_NOT_STARTED 0u
#define TESSERA_RANK_RUNNING 1u
#define TESSERA_RANK_FINALIZED 2u
#define TESSERA_RANK_ABORTED 3u

/* Bits of tessera_rank_record.threading. Any thread may yet open a session, so there is no deadlock if some
 * rank has the first bit and some rank the second. */
#define TESSERA_HAS_THREADED_SESSION 1u
#define TESSERA_HAS_OTHER_THREADS 2u

/* A rank's record is ten cache lines, and only the doorbell is written by others.
 *
 * When a wait has slept for a while with nothing left to do, the rank writes `wait_text` and `doubt`, and
 * then makes `asleep_epoch` odd (release). It makes it even again before it does any work or leaves the wait.
 * A waker stores TESSERA_AWAKE in the doorbell after publishing. So a deadlock is proved when, in two scans,
 * every rank that has not exited shows the same odd epoch, a doorbell that is not TESSERA_AWAKE, and no
 * doubt. */
typedef struct tessera_rank_record {
  tessera_doorbell doorbell; /* atomic */
  /* While the doorbell's lowest bits are TESSERA_SLEEPS_ON_DESCRIPTOR, a waker also sends a datagram to the
   * abstract Unix socket whose name is "tessera" and these bytes. */
  char wake_address[12];
  char rest_of_doorbell_line[48];

  int32_t pid;    /* atomic: of the process that acts as this rank, as it sees it; 0 until there is one. */
  uint32_t round; /* atomic: how many processes have acted as this rank, as a script may run several. */
  uint32_t state; /* atomic */
  int32_t abort_code;     /* Written before the state becomes TESSERA_RANK_ABORTED. */
  uint32_t asleep_epoch;  /* atomic */
  uint32_t doubt;         /* atomic: nonzero if something outside MPI could end the wait. */
  uint32_t detection_off; /* atomic: nonzero if the user asked never to have a deadlock reported. */
  uint32_t threading;     /* atomic: written with `doubt`. */
  /* Written with `wait_text`, and when the last session closes: what the rank has sent and received through
   * networks. Nothing is in flight only if the two sums over all ranks are equal. */
  uint64_t traffic_sent;
  uint64_t traffic_received;
  /* Ends with a zero byte. The first line is the call, such as "MPI_Recv from rank 1 with tag 7 on
   * MPI_COMM_WORLD"; further lines are hints. */
  char wait_text[TESSERA_WAIT_TEXT_BYTES];
} tessera_rank_record;

/* What a rank writes only when it is slow or is watched. It lies apart from the record, so that its page
 * otherwise takes no memory.
 *
 * `text` is `wait_text` at greater length, and is written with that. In it a call site is the byte 0x1e, the
 * path of a program or library, "+0x", an address of that file in hexadecimal, and the byte 0x1f.
 *
 * A rank that polls writes `text` too. It sets `polled_at` to 0 before, and afterwards (release) to the
 * nanoseconds of CLOCK_MONOTONIC. It does so again within TESSERA_POLLING_SHOWS_NANOSECONDS if it still
 * polls.
 */
#define TESSERA_POLLING_SHOWS_NANOSECONDS 1000000000
typedef struct tessera_rank_notice {
  int64_t polled_at; /* atomic */
  /* atomic: where the memfd has a uint64_t and that many bytes, which are the reports of the rank's hooks so
   * far; 0 if there are none. The launcher reads them once the rank has exited. */
  uint64_t reports_offset;
  /* Written with `text`: nonzero if the rank treats a buffered send as unfinished, to see whether the program
   * relies on buffering. A deadlock then ends by itself within seconds, unless it has another cause. */
  uint32_t holds_sends;
  char text[4076];
} tessera_rank_notice;

/* Requests. For each, a rank connects to `request_socket` (SOCK_SEQPACKET), sends one packet, and waits for
 * one in reply. So it keeps no descriptor that a wrapper or the program could close. The launcher hangs up on
 * another user's process, on a packet without the header's cookie, and on a caller that stays silent. */
#define TESSERA_REQUEST_KEY_BYTES 128
#define TESSERA_REQUEST_VALUE_BYTES 65536

/* Values of tessera_launch_request.kind. */
#define TESSERA_REQUEST_PUT 1u      /* Keeps the value under `key`. Other hosts may copy it. */
#define TESSERA_REQUEST_GET 2u      /* Waits until `owner` has put `key`; no, if it never will. */
#define TESSERA_REQUEST_FENCE 3u    /* Waits for all ranks; no, if one has exited instead. */
#define TESSERA_REQUEST_IS_FIRST 4u /* Yes for the job's first request with this `subject`. */
#define TESSERA_REQUEST_PART 5u /* The value goes before that of this rank's next spawn or name request. */
/* Starts a job. The reply has its number in decimal or, if it is no, the cause. The value is a row of fields
 * "KIND=TEXT", each of which ends with a zero byte. `message`, `universe` and any `inherit` (NAME=VALUE) are
 * about the job. `program` (its count of ranks) begins a program, which has one `argument` or more, a
 * `folder`, and any `variable` (NAME=VALUE) and `hint` (KEY=VALUE). Other kinds are skipped. */
#define TESSERA_REQUEST_SPAWN 6u
/* Yes, with the cause, if job `subject` will never connect to its parent. */
#define TESSERA_REQUEST_SPAWN_FAILURE 7u
/* Waits until all ranks ask, and gives the `message`; no in later rounds. */
#define TESSERA_REQUEST_PARENT 8u
/* Names are shared by all jobs of a launcher. The value is a service, a zero byte and, but for a look-up, a
 * port. */
#define TESSERA_REQUEST_PUBLISH 9u
#define TESSERA_REQUEST_UNPUBLISH 10u
#define TESSERA_REQUEST_LOOK_UP 11u

/* The rest of the packet is the value. */
typedef struct tessera_launch_request {
  uint64_t cookie;
  uint32_t kind;
  int32_t rank;
  uint32_t round; /* As in the rank's record. Each round has its own keys. */
  int32_t owner;
  uint64_t subject;
  char key[TESSERA_REQUEST_KEY_BYTES]; /* Ends with a zero byte. */
} tessera_launch_request;

/* Values of tessera_launch_reply.outcome. */
#define TESSERA_REPLY_YES 0u
#define TESSERA_REPLY_NO 1u
#define TESSERA_REPLY_NOT_UNDERSTOOD 2u

/* The rest of the packet is the value. */
typedef struct tessera_launch_reply {
  uint32_t outcome;
  uint32_t reserved;
} tessera_launch_reply;

/* A singleton that needs a launcher runs mpiexec with this one argument, and with a socket (SOCK_SEQPACKET)
 * as its standard input. There mpiexec sends a header that has only what requests need. The singleton sends a
 * byte when it exits in good order, and waits for mpiexec to hang up; if it goes without, its children are
 * killed. When a failure has ended those, mpiexec sends the singleton's exit status as one byte. */
#define TESSERA_SERVER_FLAG "--tessera-server"

#endif
