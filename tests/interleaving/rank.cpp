#include "rank.hpp"

#include <tessera/btl.h>
#include <tessera/component.h>
#include <tessera/host.h>

#include <string_view>

#include "core/sync/wait.hpp"
#include "explorer.hpp"
#include "layout.hpp"
#include "waiting.hpp"

namespace tessera::interleaving::rank {
namespace {

using namespace layout;

constexpr tessera_process other_job = tessera_process{1} << 32;
constexpr int scattered_choice = 1;  // Among those of btl_sm_ring_order.

Job job;
int own_rank = 0;
int rings_made = 0;
const tessera_btl* btl = nullptr;
void* instance = nullptr;
tessera_btl_endpoint* endpoints[most_threads];
std::uint64_t sent[most_threads];
std::uint64_t received[most_threads];
std::uint64_t awaited = 0;  // The number of the frame after which the btl should stop reading.

int rank_of(tessera_process process) {
  return job.all_are_of_remote_jobs && process == 0 ? own_rank : static_cast<int>(process % other_job);
}

tessera_process process_of(int rank) {
  if (!job.all_are_of_remote_jobs) return rank;
  return rank == own_rank ? 0 : other_job + rank;
}

// A rank that rings its own doorbell does so to keep polling, which could go on for ever.
void wake_unless_polling(tessera_doorbell* doorbell) {
  if (doorbell == &record_of(own_rank).doorbell) drop_execution();
  wake(doorbell);
}

constexpr tessera_job_services job_services = [] {
  tessera_job_services services{};
  services.self = [] { return process_of(own_rank); };
  services.job_size = services.local_size = [] { return job.all_are_of_remote_jobs ? 1 : job.size; };
  services.locate = [](tessera_process process, tessera_locality* locality) {
    *locality = {};
    locality->local_rank = static_cast<std::int32_t>(process);
  };
  services.crowded = [] { return 1; };  // For the smallest ring.
  services.named_region = [](const char*, std::size_t bytes) -> void* {
    return inboxes() + (job.all_are_of_remote_jobs ? own_rank * bytes : 0);
  };
  services.part_of_region = [](tessera_process process, const char*, std::size_t bytes) -> void* {
    return inboxes() + rank_of(process) * bytes;
  };
  services.back_with_memory = [](void*, std::size_t) { return 0; };
  services.create_segment = [](std::size_t, std::uint64_t* key, void** start) {
    *key = own_rank + job.size * rings_made++;
    *start = ring_of(*key);
    return 0;
  };
  services.attach_segment = [](std::uint64_t key, std::size_t, void** start) {
    *start = ring_of(key);
    return 0;
  };
  services.detach_segment = [](std::uint64_t, std::size_t, void*) {};
  services.doorbell = [](tessera_process process) { return &record_of(rank_of(process)).doorbell; };
  services.wake = wake_unless_polling;
  services.name_of = [](tessera_process process) -> std::uint64_t { return rank_of(process) + 1; };
  services.process_named = [](std::uint64_t name, tessera_process* process) {
    *process = process_of(static_cast<int>(name) - 1);
    return 0;
  };
  services.has_met_other_jobs = [] { return job.all_are_of_remote_jobs ? 1 : 0; };
  services.tolerates_faults = [] { return job.tolerates_faults ? 1 : 0; };
  return services;
}();

// Only a payload's two ends are written and read.
std::uint64_t* last_word(void* payload, std::size_t bytes) {
  const std::size_t words = bytes / sizeof(std::uint64_t);
  return static_cast<std::uint64_t*>(payload) + words - 1;
}

int deliver(const tessera_btl_host*, tessera_process from, std::uint32_t, tessera_frame_header header,
            const void* payload, std::size_t bytes) {
  const std::uint64_t number = ++received[rank_of(from)];
  if (header.words[0] != number || header.words[1] != bytes ||
      *static_cast<const std::uint64_t*>(payload) != number ||
      *last_word(const_cast<void*>(payload), bytes) != number)
    report(wrong_frame);
  return number == awaited ? 0 : 1;
}

bool progress() { return btl->progress(instance) != 0; }

bool try_send(int to, std::uint32_t bytes) {
  void* room = btl->reserve(instance, endpoints[to], bytes);
  if (room == nullptr) return false;
  const std::uint64_t number = ++sent[to];
  *static_cast<std::uint64_t*>(room) = *last_word(room, bytes) = number;
  btl->commit(instance, endpoints[to], 0, {number, bytes}, bytes);
  return true;
}

}  // namespace

void start(const Job& given, int rank) {
  job = given;
  own_rank = rank;
  configure_waiting(&record_of(rank).doorbell, true);  // More spins would only repeat the same poll.
  if (job.has_threads && rank == 0) allow_threads();
  if (job.watches_descriptors) allow_sleep_on_descriptors();

  static tessera_services services{};
  static tessera_host_services host_services{};
  host_services.note = [](const tessera_component*, const char*) {};
  services.host = &host_services;
  services.job = &job_services;
  const tessera_component& component = *tessera_component_entry(&services);
  for (tessera_parameter* parameter = component.parameters; parameter; parameter = parameter->next) {
    if (parameter->name == std::string_view("ring_threshold")) parameter->number = job.frames_before_ring;
    if (parameter->name == std::string_view("ring_limit")) parameter->number = job.ring_limit;
    // Scattered, whatever the CPU: only then does a writer claim slots by stores, which the model can judge.
    if (parameter->name == std::string_view("ring_order")) parameter->number = scattered_choice;
  }
  btl = static_cast<const tessera_btl*>(component.interface);
  static tessera_btl_host host{};
  host.deliver = deliver;
  if (btl->start(&host, &instance) != 0) report("the btl does not start");
  for (int peer = 0; peer < job.size; ++peer)
    if (peer != rank && btl->connect(instance, process_of(peer), &endpoints[peer]) != 0)
      report("the btl does not connect");
}

void send(int to, std::uint32_t bytes) {
  wait_until(progress, [&] { return try_send(to, bytes); });
}

void receive(int from, std::uint64_t frames) {
  awaited = frames;
  wait_until(progress, [&] { return received[from] >= frames; });
}

}  // namespace tessera::interleaving::rank
