#include "frameworks/pmi/pmi.hpp"

#include <tessera/pmi.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <new>
#include <vector>

#include "core/arena.hpp"
#include "core/error.hpp"
#include "core/framework.hpp"
#include "core/hash.hpp"
#include "core/immortal.hpp"
#include "core/job_memory.hpp"
#include "core/messages.hpp"
#include "core/parameters.hpp"
#include "core/wait.hpp"
#include "frameworks/pmi/cards.hpp"
#include "frameworks/pmi/store.hpp"

namespace tessera::pmi {
namespace {

constexpr Framework framework{"pmi", TESSERA_PMI_VERSION};

const Param<bool> deadlock_detection{"mpi_deadlock_detection", true,
                                     "End a job whose ranks all wait for each other"};

JobMemory memory_of(const tessera_pmi_job& job) {
  if (job.memory >= 0) return JobMemory(Descriptor(job.memory));
  if (job.job_size != 1)
    fail(MPI_ERR_OTHER, "the pmi component joined a job of {} ranks, but gave them no memory to share",
         job.job_size);
  const tessera_rank_entry alone{{0, 0, -1, -1, -1, -1}, job.appnum, 0};
  return JobMemory::create({.entries = {&alone, 1}, .universe_size = job.universe_size});
}

// A plugin built against an earlier header has a shorter table.
tessera_pmi table_of(const Component& component) {
  const auto& given = component.interface<tessera_pmi>();
  tessera_pmi table{};
  std::memcpy(&table, &given, std::min<std::size_t>(given.size, sizeof table));
  return table;
}

struct Membership {
  Membership(const Component& chosen, const tessera_pmi_job& job)
      : name(chosen.name),
        component(table_of(chosen)),
        rank(job.rank),
        watched(job.memory >= 0),
        memory(memory_of(job)),
        local_rank(memory.entries()[rank].locality.local_rank),
        record(memory.records()[local_rank]),
        // A script may run several MPI programs in turn, and each must find its regions zeroed.
        arena(memory.descriptor(), memory.header().arena_offset, record.round),
        store(component, job, record.round) {
    for (int peer = 0; peer < job.job_size; ++peer)
      if (memory.entries()[peer].locality.host == memory.header().host) host_ranks.push_back(peer);
    if (record.round == 0) memory.add_mask(allowed_cpus());
    atomic(record.detection_off).store(*deadlock_detection ? 0 : 1);
    atomic(record.pid).store(pid);
    ++atomic(record.round);
  }

  // A forked child shares the record, but is not the rank.
  void set_state(std::uint32_t state) const {
    if (::getpid() == pid) atomic(record.state).store(state);
  }

  std::string_view name;
  tessera_pmi component;
  int rank;
  bool watched;
  pid_t pid = ::getpid();
  JobMemory memory;
  int local_rank;
  tessera_rank_record& record;
  Arena arena;
  Store store;
  std::vector<int> host_ranks;
};

constinit Membership* member = nullptr;
void (*last_words)() = nullptr;

const Component& join(const tessera_services& services, tessera_pmi_job& job) {
  const Component* chosen = nullptr;
  for (const Component& component : framework.open(services)) {
    if (chosen) {
      explain::lost("pmi", component.name, fmt::format("not asked, since {} joined the job", chosen->name));
      continue;
    }
    const int outcome = component.interface<tessera_pmi>().join(&job);
    if (outcome == TESSERA_PMI_JOINED) {
      chosen = &component;
      continue;
    }
    if (outcome != TESSERA_PMI_ABSENT) fail(MPI_ERR_OTHER, "{}", job.problem);
    explain::lost("pmi", component.name, "its launcher did not start this process");
  }
  if (chosen) return *chosen;
  fail(
      MPI_ERR_OTHER,
      "no pmi component can start this process: it needs \"native\" under mpiexec and \"singleton\" without. "
      "Check the parameters pmi and mca_base_component_path with tessera_info.");
}

const tessera_locality& locality_of(tessera_process process) {
  static constexpr tessera_locality unknown{-1, -1, -1, -1, -1, -1};
  const auto entries = member->memory.entries();
  return process < entries.size() ? entries[process].locality : unknown;
}

tessera_doorbell* doorbell_of(tessera_process process) {
  const tessera_locality& locality = locality_of(process);
  if (locality.host != member->memory.header().host) return nullptr;
  return &member->memory.records()[locality.local_rank].doorbell;
}

const char* host_name_of(tessera_process process) {
  const int host = locality_of(process).host;
  return host >= 0 ? member->memory.host_name(host) : "an unknown host";
}

bool first_to_say(std::string_view text) {
  if (!member->memory.first_to_say(text)) return false;
  return !uses_store() || member->pid != ::getpid() || member->store.is_first(stable_hash(text));
}

void* named_region(const char* name, std::size_t bytes) try {
  return member->arena.named_region(name, bytes);
} catch (const std::bad_alloc&) {
  return nullptr;
}

int back_with_memory(void* start, std::size_t bytes) try {
  return member->arena.back_with_memory(start, bytes);
} catch (const std::bad_alloc&) {
  return MPI_ERR_NO_MEM;
}

int create_segment(std::size_t bytes, std::uint64_t* key, void** start) try {
  return member->arena.create_segment(bytes, key, start);
} catch (const std::bad_alloc&) {
  return MPI_ERR_NO_MEM;
}

constexpr tessera_job_services services_table{
    .size = sizeof(tessera_job_services),
    .version = TESSERA_JOB_SERVICES_VERSION,
    .self = [] { return static_cast<tessera_process>(member->rank); },
    .job_size = size,
    .local_size = [] { return member->memory.header().local_size; },
    .locate = [](tessera_process process, tessera_locality* locality) { *locality = locality_of(process); },
    .crowded = [] { return static_cast<int>(member->memory.settle_crowding()); },
    .named_region = named_region,
    .back_with_memory = back_with_memory,
    .create_segment = create_segment,
    .attach_segment = [](std::uint64_t key, std::size_t bytes,
                         void** start) { return member->arena.attach_segment(key, bytes, start); },
    .detach_segment = [](std::uint64_t key, std::size_t bytes,
                         void* start) { member->arena.detach_segment(key, bytes, start); },
    .doorbell = doorbell_of,
    .wake = [](tessera_doorbell* doorbell) { wake(doorbell); },
    .publish = publish,
    .lookup = look_up,
    .secret = job_secret,
    .host_name = host_name_of,
};

}  // namespace

void connect(const tessera_services& services) {
  if (!member) {
    tessera_pmi_job job{};
    job.size = sizeof job;
    job.job_size = 1;
    job.universe_size = 1;
    job.memory = -1;
    const Component& chosen = join(services, job);
    static Immortal<Membership> membership(chosen, job);
    member = &*membership;
    message_hooks() = {.first_to_say = first_to_say, .end_job = abort, .rank = member->rank};
  }
  explain::used("pmi", member->name);
}

bool connected() { return member != nullptr; }

int rank() { return member->rank; }
int size() { return member->memory.header().job_size; }
int appnum() { return member->memory.entries()[member->rank].appnum; }
int universe_size() { return member->memory.header().universe_size; }
const char* host_name() { return member->memory.header().host_name; }
std::span<const int> host_ranks() { return member->host_ranks; }
std::string_view component_name() { return member->name; }

bool uses_store() { return member->memory.header().local_size < size(); }
Store& store() { return member->store; }

void mark_running() { member->set_state(TESSERA_RANK_RUNNING); }
void mark_finalized() { member->set_state(TESSERA_RANK_FINALIZED); }

void abort(int code) {
  // Not fflush(nullptr): it would wait for the lock of a stream that another thread is reading.
  std::fflush(stdout);
  std::fflush(stderr);
  if (last_words) last_words();
  if (member && member->pid == ::getpid()) {
    member->record.abort_code = code;
    member->set_state(TESSERA_RANK_ABORTED);
    std::uint32_t nobody = 0;
    atomic(member->memory.header().first_to_abort).compare_exchange_strong(nobody, member->local_rank + 1);
    if (member->component.abort) member->component.abort(code);
  }
  ::_exit(abort_status(code));
}

void abort_for_user(int code) {
  if (!member || !member->watched) {
    std::fflush(stdout);
    // Not through `say`, which allocates: programs often abort because memory has run out.
    std::fprintf(stderr, "tessera: the program called MPI_Abort with code %d\n", code);
  }
  abort(code);
}

void set_last_words(void (*speak)()) { last_words = speak; }

tessera_rank_record& record() { return member->record; }

bool watched_by_launcher() { return member->watched; }

bool launcher_alive() {
  return !member->watched || member->memory.lock_holder(TESSERA_LAUNCHER_LOCK) != JobMemory::nobody;
}

bool looks_crowded() { return member->memory.looks_crowded(); }

const tessera_job_services& job_services() { return services_table; }

}  // namespace tessera::pmi
