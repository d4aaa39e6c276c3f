#include "runtime/host_addresses.hpp"

#include <sys/random.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <thread>

#include "core/base/error.hpp"
#include "core/report/messages.hpp"
#include "runtime/failures.hpp"
#include "runtime/job.hpp"

namespace tessera::runtime::host_cards {
namespace {

struct Card {
  std::uint64_t segment;
  std::uint64_t bytes;
  bool present;
};

struct Common {
  std::atomic<std::uint64_t> secret[TESSERA_SECRET_BYTES / sizeof(std::uint64_t)];
};

// One T for each rank of the host; null if memory is short.
template <class T>
T* entry_of(tessera_process process, const char* prefix, const char* key = "") {
  char name[48];
  std::snprintf(name, sizeof name, "%s%.24s", prefix, key);
  tessera_locality where;
  job_services().locate(process, &where);
  auto* entries = static_cast<T*>(job_services().named_region(name, job_services().local_size() * sizeof(T)));
  return entries != nullptr ? &entries[where.local_rank] : nullptr;
}

std::atomic<bool>* finished_flag(tessera_process process) {
  return entry_of<std::atomic<bool>>(process, "pmi_published");
}

// A segment cannot be empty.
std::size_t segment_size(std::size_t bytes) { return bytes + 1; }

}  // namespace

int publish(const char* key, const void* value, std::size_t bytes) noexcept {
  Card* card = entry_of<Card>(rank(), "card_", key);
  void* copy = nullptr;
  if (card == nullptr) return MPI_ERR_NO_MEM;
  if (const int error = job_services().create_segment(segment_size(bytes), &card->segment, &copy))
    return error;
  std::memcpy(copy, value, bytes);
  card->bytes = bytes;
  card->present = true;
  return MPI_SUCCESS;
}

void finish_publishing() {
  std::atomic<bool>* finished = finished_flag(rank());
  if (finished == nullptr) fail(MPI_ERR_NO_MEM, "no shared memory is left to start with");
  finished->store(true, std::memory_order_release);  // Publishes the cards to look_up.
}

bool has_finished_publishing(tessera_process process) {
  const std::atomic<bool>* finished = finished_flag(process);
  return finished != nullptr && finished->load(std::memory_order_acquire);
}

// The peer has no doorbell to ring for this, and the wait ends as soon as it has started.
int look_up(tessera_process process, const char* key, const void** value, std::size_t* bytes) noexcept {
  const std::atomic<bool>* finished = finished_flag(process);
  const Card* card = entry_of<Card>(process, "card_", key);
  if (finished == nullptr || card == nullptr) return MPI_ERR_NO_MEM;
  while (!finished->load(std::memory_order_acquire)) {
    if (!launcher_alive() || std::ranges::count(dead_ranks(), static_cast<int>(process)) > 0)
      return MPI_ERR_PROC_ABORTED;
    std::this_thread::sleep_for(std::chrono::microseconds{500});
  }
  if (!card->present) return MPI_ERR_NAME;
  void* copy = nullptr;
  const int result = job_services().attach_segment(card->segment, segment_size(card->bytes), &copy);
  *value = copy;
  *bytes = card->bytes;
  return result;
}

// Each word is that of the first rank to offer one.
const std::uint8_t* job_secret() noexcept {
  auto* common = static_cast<Common*>(job_services().named_region("pmi_secret", sizeof(Common)));
  if (common == nullptr) say_and_end_job("no shared memory is left for the job's secret");
  for (std::atomic<std::uint64_t>& word : common->secret) {
    while (word == 0) {
      std::uint64_t unset = 0;
      std::uint64_t offer = 0;
      if (getrandom(&offer, sizeof offer, 0) < 0 && errno != EINTR)
        say_and_end_job("cannot get random bytes for the job's secret");
      word.compare_exchange_strong(unset, offer);
    }
  }
  return reinterpret_cast<const std::uint8_t*>(common->secret);
}

}  // namespace tessera::runtime::host_cards
