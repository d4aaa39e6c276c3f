#include "memory.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "explorer.hpp"

namespace tessera::interleaving::memory {
namespace {

constexpr std::size_t most_words = 28;
constexpr std::size_t most_steps = 2000;

// Orders the stores to one word. The gaps leave room for a store that is made later and ordered earlier.
using Time = std::int32_t;
constexpr Time gap = 1 << 20;

// The stores and accesses that a thread has synchronised with.
struct View {
  void learn(const View& other) {
    for (std::size_t word = 0; word < most_words; ++word)
      stores[word] = std::max(stores[word], other.stores[word]);
    for (int thread = 0; thread < most_threads; ++thread)
      accesses[thread] = std::max(accesses[thread], other.accesses[thread]);
  }

  std::array<Time, most_words> stores{};              // The latest to each word.
  std::array<std::int32_t, most_threads> accesses{};  // How many plain ones of each thread.
};

struct Store {
  Value value = 0;
  Time time = 0;
  std::size_t serial = 0;  // How many stores to its word were made before it.
  bool is_update = false;  // Nothing can come between it and the store that it read.
  View released{};
};

struct Location {
  bool may_be_followed(std::size_t place) const {
    return place + 1 == stores.size() || !stores[place + 1].is_update;
  }

  Word word;
  std::vector<Store> stores;  // By time.
};

struct Knowledge {
  View now;
  View after_acquire_fence;
  View at_release_fence;
};

struct PlainAccess {
  std::byte* start;
  std::size_t bytes;
  bool writes;
  int thread;
  std::int32_t number;
};

struct Step {
  int thread;
  const char* verb;
  Word word;
  Value value;
};

alignas(4096) std::array<std::byte, std::size_t{6} << 20> region;
std::array<Location, most_words> locations;
std::size_t location_count = 0;
std::array<Knowledge, most_threads> knowledge;
std::vector<PlainAccess> plain_accesses;
std::vector<std::pair<std::byte*, std::byte>> overwritten;
std::vector<Step> steps;

Knowledge& own() { return knowledge[current_thread()]; }

std::size_t offset_of(const volatile void* address) {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(region.data());
}

// Such a word is a process's own, and its threads use it only under their lock.
bool is_unwatched(Word word) {
  return !is_exploring() || (word.bytes != 0 && offset_of(word.address) >= region.size());
}

void record(const char* verb, Word word, Value value) {
  if (steps.size() == most_steps) report("a thread never stops polling");
  steps.push_back({current_thread(), verb, word, value});
}

// The real memory behind an atomic word changes only in the prelude.
Value real_value(Word word) {
  Value value = 0;
  std::memcpy(&value, const_cast<void*>(word.address), word.bytes);
  return value;
}

void set_real_value(Word word, Value value) {
  std::memcpy(const_cast<void*>(word.address), &value, word.bytes);
}

std::size_t index_of(Word word) {
  for (std::size_t index = 0; index < location_count; ++index)
    if (locations[index].word.address == word.address && locations[index].word.bytes == word.bytes)
      return index;
  if (location_count == most_words) report("the program uses too many atomic words");
  locations[location_count].word = word;
  locations[location_count].stores.assign(1, {.value = real_value(word)});
  return location_count++;
}

// The indices of the stores that this thread may still see and that satisfy `suits`.
class Places {
 public:
  Places(std::size_t index, auto suits) {
    const std::vector<Store>& stores = locations[index].stores;
    if (stores.size() > places_.size()) report("the program stores to one word too often");
    for (std::size_t place = 0; place < stores.size(); ++place)
      if (stores[place].time >= own().now.stores[index] && suits(place)) places_[count_++] = place;
  }

  int count() const { return count_; }
  std::size_t operator[](int option) const { return places_[option]; }

 private:
  std::array<std::uint8_t, 64> places_;
  int count_ = 0;
};

void insert_after(std::size_t index, std::size_t place, Store store, Order order) {
  Location& location = locations[index];
  std::vector<Store>& stores = location.stores;
  const Time earlier = stores[place].time;
  store.time = place + 1 == stores.size() ? earlier + gap : earlier + (stores[place + 1].time - earlier) / 2;
  if (store.time == earlier) report("no time is left between two stores");
  store.serial = stores.size();
  own().now.stores[index] = store.time;
  store.released.learn(order.releases ? own().now : own().at_release_fence);
  stores.insert(stores.begin() + static_cast<std::ptrdiff_t>(place) + 1, store);
  record("writes", location.word, store.value);
  unblock(&location);
}

// Chooses one of the stores so far; or skips them all, and blocks until there are more.
std::size_t choose_store(std::size_t index, const Change& change, const std::function<bool(Value)>& accepts) {
  const Location& location = locations[index];
  bool has_passed_over = false;
  for (std::size_t first_serial = 0;;) {
    const Places places(index, [&](std::size_t place) {
      const Store& store = location.stores[place];
      return store.serial >= first_serial && (!accepts || accepts(store.value)) &&
             (location.may_be_followed(place) || !change(store.value));
    });
    if (places.count() > 0) {
      const int option = choose(places.count() + (others_can_run() ? 1 : 0));
      if (option < places.count()) return places[option];
      has_passed_over = true;
    }
    first_serial = location.stores.size();
    block(&location, has_passed_over);
  }
}

}  // namespace

std::span<std::byte> shared() { return region; }

void store(Word word, Value value, Order order) {
  if (is_unwatched(word)) return set_real_value(word, value);
  const std::size_t index = index_of(word);
  const Places places(index, [&](std::size_t place) { return locations[index].may_be_followed(place); });
  insert_after(index, places[choose(places.count())], {.value = value}, order);
}

Value update(Word word, Order order, const Change& change, const std::function<bool(Value)>& accepts) {
  if (is_unwatched(word)) {
    const Value value = real_value(word);
    if (accepts && !accepts(value)) report(sleeps_for_ever);
    set_real_value(word, change(value).value_or(value));
    return value;
  }
  const std::size_t index = index_of(word);
  const std::size_t place = choose_store(index, change, accepts);
  const Store& seen = locations[index].stores[place];
  const Value value = seen.value;
  record("reads", word, value);
  own().now.stores[index] = seen.time;
  (order.acquires ? own().now : own().after_acquire_fence).learn(seen.released);
  if (const std::optional<Value> changed = change(value))
    insert_after(index, place, {.value = *changed, .is_update = true, .released = seen.released}, order);
  return value;
}

void fence(Order order) {
  if (order.acquires) own().now.learn(own().after_acquire_fence);
  if (order.releases) own().at_release_fence = own().now;
}

void note_plain_access(void* address, std::size_t bytes, bool writes) {
  if (offset_of(address) >= region.size() || !is_exploring()) return;
  auto* start = static_cast<std::byte*>(address);
  auto& known = own().now.accesses;
  record(writes ? "writes plain bytes:" : "reads plain bytes:", {address, bytes}, bytes);
  for (const PlainAccess& other : plain_accesses) {
    const bool overlaps = start < other.start + other.bytes && other.start < start + bytes;
    if (overlaps && (writes || other.writes) && other.number > known[other.thread]) report(data_race);
  }
  plain_accesses.push_back({start, bytes, writes, current_thread(), ++known[current_thread()]});
  if (writes)
    for (std::byte& byte : std::span(start, bytes)) overwritten.emplace_back(&byte, byte);
}

void clear() {
  rewind();
  region.fill({});
}

void rewind() {
  for (; !overwritten.empty(); overwritten.pop_back()) *overwritten.back().first = overwritten.back().second;
  location_count = 0;
  knowledge.fill({});
  plain_accesses.clear();
  steps.clear();
}

std::string history() {
  using std::to_string;
  std::string text;
  for (const auto& [thread, verb, word, value] : steps) {
    const std::string place = word.bytes == 0 ? "in the kernel" : "at " + to_string(offset_of(word.address));
    text += "thread " + to_string(thread) + ' ' + verb + ' ' + to_string(value) + ' ' + place + '\n';
  }
  return text;
}

}  // namespace tessera::interleaving::memory
