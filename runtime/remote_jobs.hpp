// The processes of remote jobs: those that this job has spawned, was spawned by, or has connected to.
//
// Each process numbers the remote jobs for itself, so a tessera_process means nothing to another process.
// What is sent instead is its name, a 64-bit number that is the same everywhere.
#pragma once

#include <tessera/job.h>

#include <array>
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

// What a process tells a remote job about itself in the connect handshake.
struct ProcessDescription {
  std::uint64_t job;  // The process's name is this plus its rank.
  std::array<std::uint8_t, TESSERA_SECRET_BYTES> secret;
  std::int32_t rank;
  std::int32_t job_size;
  tessera_locality locality;

  // How to open its host's memory, for processes that share its host and network namespace.
  std::uint64_t network_namespace;
  std::uint64_t cookie;
  std::int32_t pid;
  std::int32_t descriptor;
  std::uint32_t round;
  bool offers_memory;
  std::string host_name;
};

ProcessDescription describe_self(bool offers_memory);

// A remote job's memory on this host.
struct RemoteJobMemory {
  RemoteJobMemory(Descriptor memfd, std::uint32_t round);

  JobMemory memory;
  Arena arena;
};

struct RemoteJobProcess {
  ProcessDescription description;
  tessera_locality locality;  // With this process's numbers for hosts.
  bool is_on_this_host = false;
  RemoteJobMemory* memory = nullptr;           // Set if each of the two can reach the other's.
  bool shares_frames = false;                  // Both also run a btl that uses that memory.
  std::list<AddressRecord> address_records{};  // Newest last. Btls may point into the older ones.

  tessera_rank_record& record() const { return memory->memory.records()[locality.local_rank]; }
  // Whether it is known to have exited, from what this host shows.
  bool has_exited() const;
  void add_address_record(std::string_view text);

  void stop_sharing_memory() {
    memory = nullptr;
    shares_frames = false;
  }
};

// Null for a process that is unknown or forgotten.
RemoteJobProcess* find_remote_job_process(tessera_process process) noexcept;

// For a process of any job whose memory this one has mapped, whichever btls they use. The doorbell of any
// other process is null.
tessera_doorbell* doorbell_in_reach(tessera_process process);
Arena& arena_of(tessera_process process);

// While one of these exists, the job's processes count as needed, and none is forgotten.
using JobHold = std::shared_ptr<const void>;
JobHold hold_job_of(tessera_process process);

struct KnownProcess {
  tessera_process process;
  JobHold hold;
  bool is_new;
};

// The process may be known already, or be of this job. `offers_memory` is from this process's own
// description.
KnownProcess add_process(const ProcessDescription& description, bool offers_memory);

void expect_remote_jobs();  // From now on knows_remote_jobs is true.
bool knows_remote_jobs() noexcept;
// Call it when shared memory does not reach some process of a remote job.
void span_hosts();
bool spans_hosts() noexcept;

bool is_needed(tessera_process process);
std::vector<tessera_process> remote_job_processes();
void forget(tessera_process process);

}  // namespace tessera::runtime
