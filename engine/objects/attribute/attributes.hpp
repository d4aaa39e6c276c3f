#pragma once

#include <optional>
#include <vector>

#include "engine/objects/attribute/keyval.hpp"

namespace tessera {

// The attributes of one object, whose C handle the callbacks get as `handle`. Callbacks run without the lock
// and may change this very list; the caller keeps the object alive meanwhile. A callback that fails raises
// its code, and leaves its attribute in place. The destructor calls none: `clear` first.
class Attributes {
 public:
  bool empty() const { return entries_.empty(); }
  std::optional<void*> get(const Keyval& key) const;

  // Deletes the key's earlier value, if any.
  void set(void* handle, const Keyval& key, void* value);

  // Does nothing if the key has no value here.
  void erase(void* handle, const Keyval& key);

  // Deletes all, newest first.
  void clear(void* handle);

  // Gives a duplicate what the copy callbacks keep. If one fails, the copies made so far are deleted.
  void copy_to(void* handle, Attributes& duplicate, void* duplicate_handle) const;

 private:
  struct Entry {
    Ref<const Keyval> key;
    void* value;
    bool leaving = false;  // Its delete callback is running, and must not be started again.
  };

  std::vector<Entry>::iterator find(const Keyval& key);
  void discard(void* handle);

  std::vector<Entry> entries_;  // Oldest first.
};

}  // namespace tessera
