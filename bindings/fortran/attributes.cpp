#include "bindings/fortran/attributes.hpp"

#include <bit>
#include <forward_list>
#include <map>
#include <mutex>

#include "core/base/immortal.hpp"

namespace tessera::fortran {
namespace {

static_assert(std::endian::native == std::endian::little, "C reads MPI_Attr_put's value through an int*");

struct Store {
  std::mutex mutex;
  std::map<void*, int> keys;  // Of the integers that Fortran has set.
  std::forward_list<KeyState> states;

  bool holds(int key, void* attribute) const {
    const auto found = keys.find(attribute);
    return found != keys.end() && found->second == key;
  }
};

Store& store() {
  static Immortal<Store> instance;
  return *instance;
}

}  // namespace

void* store_attribute(int key, MPI_Aint value) {
  const std::lock_guard lock{store().mutex};
  return store().keys.emplace(new MPI_Aint{value}, key).first->first;
}

void release_attribute(int key, void* attribute) {
  const std::lock_guard lock{store().mutex};
  if (!store().holds(key, attribute)) return;
  store().keys.erase(attribute);
  delete static_cast<MPI_Aint*>(attribute);
}

MPI_Aint attribute_value(int key, void* attribute) {
  if (key == MPI_WIN_SIZE) return *static_cast<MPI_Aint*>(attribute);
  for (const int key_of_int :
       {MPI_TAG_UB, MPI_IO, MPI_HOST, MPI_WTIME_IS_GLOBAL, MPI_APPNUM, MPI_LASTUSEDCODE, MPI_UNIVERSE_SIZE,
        MPI_WIN_DISP_UNIT, MPI_WIN_CREATE_FLAVOR, MPI_WIN_MODEL})
    if (key == key_of_int) return *static_cast<int*>(attribute);
  const std::lock_guard lock{store().mutex};
  return store().holds(key, attribute) ? *static_cast<MPI_Aint*>(attribute)
                                       : reinterpret_cast<MPI_Aint>(attribute);
}

// Nothing tells when a key is gone for good, so states are kept, and keys that are alike share one.
void* key_state(Procedure copy, Procedure erase, MPI_Aint extra_state) {
  const std::lock_guard lock{store().mutex};
  for (KeyState& state : store().states)
    if (state.copy == copy && state.erase == erase && state.extra_state == extra_state) return &state;
  return &store().states.emplace_front(KeyState{copy, erase, extra_state});
}

}  // namespace tessera::fortran
