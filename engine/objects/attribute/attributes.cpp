#include "engine/objects/attribute/attributes.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/sync/lock.hpp"

namespace tessera {
namespace {

// A callback may return any number, but only an error code can be raised.
[[noreturn]] void reject_callback(const char* which, const Keyval& key, int code) {
  const bool is_error_code = (code > MPI_SUCCESS && code <= MPI_ERR_ABI) || code > MPI_ERR_LASTCODE;
  fail(is_error_code ? code : MPI_ERR_OTHER, "the {} callback of attribute key {} returned {}", which,
       key.number(), code);
}

int run_delete_callback(void* handle, const Keyval& key, void* value) {
  if (key.callbacks.erase == nullptr) return MPI_SUCCESS;
  const Unlocked unlocked;
  return key.callbacks.erase(key.callbacks, handle, key.number(), value);
}

int run_copy_callback(void* handle, const Keyval& key, void* value, void*& copy, int& keep) {
  if (key.callbacks.copy == nullptr) return MPI_SUCCESS;
  const Unlocked unlocked;
  return key.callbacks.copy(key.callbacks, handle, key.number(), value, &copy, &keep);
}

}  // namespace

std::vector<Attributes::Entry>::iterator Attributes::find(const Keyval& key) {
  return std::ranges::find(entries_, &key, [](const Entry& entry) { return entry.key.get(); });
}

std::optional<void*> Attributes::get(const Keyval& key) const {
  for (const Entry& entry : entries_)
    if (entry.key.get() == &key) return entry.value;
  return std::nullopt;
}

void Attributes::set(void* handle, const Keyval& key, void* value) {
  if (key.is_freed)
    fail(MPI_ERR_KEYVAL, "attribute key {} has been freed, and takes no new values", key.number());
  Ref<const Keyval> kept{key};
  erase(handle, key);
  // An entry that is still there is being deleted, or was set by the delete callback.
  if (const auto entry = find(key); entry != entries_.end()) entries_.erase(entry);
  entries_.push_back({std::move(kept), value});
}

void Attributes::erase(void* handle, const Keyval& key) {
  auto entry = find(key);
  if (entry == entries_.end() || entry->leaving) return;
  const Ref<const Keyval> kept{key};
  entry->leaving = true;
  const int code = run_delete_callback(handle, key, entry->value);

  entry = find(key);
  if (entry != entries_.end() && std::exchange(entry->leaving, false) && code == MPI_SUCCESS)
    entries_.erase(entry);
  if (code != MPI_SUCCESS) reject_callback("delete", key, code);
}

void Attributes::clear(void* handle) {
  for (;;) {
    const auto newest =
        std::find_if(entries_.rbegin(), entries_.rend(), [](const Entry& entry) { return !entry.leaving; });
    if (newest == entries_.rend()) return;
    erase(handle, *newest->key);
  }
}

// Deletes all, whatever the callbacks return.
void Attributes::discard(void* handle) {
  while (!entries_.empty()) {
    const Entry entry = std::move(entries_.back());
    entries_.pop_back();
    run_delete_callback(handle, *entry.key, entry.value);
  }
}

void Attributes::copy_to(void* handle, Attributes& duplicate, void* duplicate_handle) const {
  const std::vector<Entry> at_start = entries_;
  for (const Entry& entry : at_start) {
    const std::optional<void*> value = get(*entry.key);  // An earlier callback may have changed it.
    if (!value) continue;
    void* copy = nullptr;
    int keep = 0;
    if (const int code = run_copy_callback(handle, *entry.key, *value, copy, keep); code != MPI_SUCCESS) {
      duplicate.discard(duplicate_handle);
      reject_callback("copy", *entry.key, code);
    }
    if (keep != 0) duplicate.entries_.push_back({entry.key, copy});
  }
}

}  // namespace tessera
