#include "frameworks/accelerator/accelerator.hpp"

#include <atomic>
#include <mutex>
#include <set>

#include "core/base/error.hpp"
#include "core/base/immortal.hpp"
#include "core/mca/explain.hpp"
#include "core/mca/framework.hpp"
#include "core/mca/warnings.hpp"
#include "core/os/loaded_objects.hpp"
#include "core/sync/lock.hpp"

namespace tessera::accelerator {
namespace {

constexpr Framework framework{"accelerator", TESSERA_ACCELERATOR_VERSION};
constexpr std::uintptr_t never_changes = 0;

constinit const tessera_services* runtime_services = nullptr;

// These change only with all locks, but a call that holds none reads them.
constinit std::atomic<bool> has_chosen = false;  // Publishes the next two.
constinit const char* chosen = nullptr;
constinit tessera_accelerator calls{};
constinit std::atomic<const std::uintptr_t*> watched = nullptr;
constinit std::atomic<std::uint64_t> loads_seen = 0;

struct Texts {
  std::mutex mutex;
  std::string latest_failure;
  std::set<std::string, std::less<>> explained;
};

Texts& texts() {
  static Immortal<Texts> instance;
  return *instance;
}

tessera_accelerator checked_calls(const Component& component) {
  const auto& given = component.interface<tessera_accelerator>();
  const tessera_accelerator table = zero_extended(given, given.size);
  if (!table.is_loaded || !table.classify || !table.copy || !table.record || !table.await)
    blame("accelerator", component.name, "lacks one of the functions from \"is_loaded\" to \"await\"");
  if (!table.pin != !table.unpin || !table.share != !table.map || !table.share != !table.unmap)
    blame("accelerator", component.name, "has only a part of the functions for pinning or for sharing");
  return table;
}

void choose() {
  for (const Component& component : framework.open(*runtime_services)) {
    const tessera_accelerator table = checked_calls(component);
    if (table.is_loaded() == 0) continue;
    calls = table;
    chosen = component.descriptor->name;
    has_chosen.store(true, std::memory_order_release);
    return;
  }
}

// Opening a plugin also counts as a load, so this repeats until the count of loads stops changing.
void look_for_driver() {
  LoadedObjects objects;
  try {
    do {
      objects = LoadedObjects::now();
      choose();
    } while (!has_chosen && LoadedObjects::count_loads() != objects.loads);
  } catch (const Error& error) {
    mca::add_warning(fmt::format("{}\nAll buffers are taken to be in host memory.", error.what()));
    mca::print_released_warnings(*runtime_services->host);
    watched = &never_changes;
    return;
  }
  // Counting the loads in every call is worth its time only where a driver is installed.
  if (objects.next == nullptr && framework.components().empty()) objects.next = &never_changes;
  loads_seen = objects.loads;
  watched = has_chosen ? nullptr : objects.next;
}

bool has_loaded_more() {
  const std::uintptr_t* word = watched;
  return word != nullptr ? __atomic_load_n(word, __ATOMIC_RELAXED) != 0
                         : LoadedObjects::count_loads() != loads_seen;
}

}  // namespace

void set_services(const tessera_services& services) { runtime_services = &services; }

bool has_driver() {
  if (!has_chosen && runtime_services != nullptr && has_loaded_more()) {
    const Widened widened;
    if (!has_chosen) look_for_driver();
  }
  return has_chosen;
}

const std::uintptr_t* word_to_watch() { return watched; }

bool is_serving() { return has_chosen.load(std::memory_order_acquire); }

Memory memory_at(const void* address) {
  Memory memory{};
  if (!is_serving()) return memory;
  require(calls.classify(address, &memory));
  if (!memory) return memory;
  if (memory.room_at(address) == 0)
    blame("accelerator", chosen, "names an allocation that lacks the address");
  memory.accelerator = chosen;
  static constinit std::once_flag first_use;
  std::call_once(first_use, [] { explain::used("accelerator", chosen); });
  return memory;
}

void note_failure(std::string text) {
  const std::lock_guard guard{texts().mutex};
  texts().latest_failure = std::move(text);
}

void fail_with(std::string text) {
  note_failure(text);
  throw Error{MPI_ERR_BUFFER, std::move(text)};
}

std::string latest_failure() {
  const std::lock_guard guard{texts().mutex};
  return texts().latest_failure;
}

void explain_once(std::string_view text) {
  const std::lock_guard guard{texts().mutex};
  if (!has_chosen || texts().explained.contains(text)) return;
  texts().explained.emplace(text);
  explain::note("accelerator", chosen, text);
}

const tessera_accelerator& driver() { return calls; }

void require(const char* failure) {
  if (failure != nullptr) fail_with(fmt::format("cannot use the memory of a device: {}", failure));
}

}  // namespace tessera::accelerator
