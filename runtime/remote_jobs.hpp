// Strangers are the processes of other jobs. Each process numbers the jobs that it meets for itself, so
// between processes they go by names that are the same everywhere.
#pragma once

#include <tessera/job.h>

#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/shm/arena.hpp"
#include "core/shm/job_memory.hpp"
#include "runtime/addresses.hpp"

namespace tessera::runtime {

constexpr bool is_of_remote_job(tessera_process process) { return TESSERA_IS_OF_OTHER_JOB(process); }

std::uint64_t name_of(tessera_process process) noexcept;
std::optional<tessera_process> process_named(std::uint64_t name) noexcept;

// What a process tells strangers about itself. It travels as it is.
struct Description {
  std::uint64_t job;  // Its name is this plus its rank.
  std::uint8_t secret[TESSERA_SECRET_BYTES];
  std::int32_t rank;
  std::int32_t job_size;
  tessera_locality locality;

  // The way to its host's memory, for those who share its host and network namespace.
  std::uint64_t network_namespace;
  std::uint64_t cookie;
  std::int32_t pid;
  std::int32_t descriptor;
  std::uint32_t round;
  std::int32_t offers_memory;
  char host_name[TESSERA_LAUNCH_NAME_BYTES];
};

Description describe_self(bool offers_memory);

// Another job's memory on this host.
struct ForeignMemory {
  ForeignMemory(Descriptor memfd, std::uint32_t round);

  JobMemory memory;
  Arena arena;
};

struct RemoteJobProcess {
  Description description;
  tessera_locality locality;  // With this process's numbers for hosts.
  bool is_on_this_host = false;
  ForeignMemory* memory = nullptr;  // Set if each of the two can reach the other's.
  bool shares_frames = false;       // Both also run a btl that uses that memory.
  std::list<Card> cards{};          // Newest last. Transports may still point into the older ones.

  tessera_rank_record& record() const { return memory->memory.records()[locality.local_rank]; }
  // Whether it is known to have exited, from what this host shows.
  bool has_exited() const;
  void add_card(std::string_view text);

  void keep_apart() {
    memory = nullptr;
    shares_frames = false;
  }
};

// Null for a process that is unknown or forgotten.
RemoteJobProcess* find_remote_job_process(tessera_process process) noexcept;

// Of a process whose memory is in reach, whatever its job and btls. The first is null for any other.
tessera_doorbell* doorbell_in_reach(tessera_process process);
Arena& arena_of(tessera_process process);

// While one of these exists, the job's processes are needed, and none is forgotten.
using JobHold = std::shared_ptr<const void>;
JobHold hold_job_of(tessera_process stranger);

struct Acquaintance {
  tessera_process process;
  JobHold hold;
  bool is_new;
};

// The process may be known already, or be of this job. `offers_memory` is what this one has said.
Acquaintance get_to_know(const Description& description, bool offers_memory);

void expect_remote_jobs();  // From now on the next says yes.
bool knows_remote_jobs() noexcept;
// For when shared memory does not reach some stranger.
void span_hosts();
bool spans_hosts() noexcept;

bool is_needed(tessera_process stranger);
std::vector<tessera_process> remote_job_processes();
void forget(tessera_process stranger);

}  // namespace tessera::runtime
