#include "engine/objects/attribute/keyval.hpp"

#include <limits>
#include <unordered_map>

#include "core/base/error.hpp"
#include "core/base/immortal.hpp"

namespace tessera {
namespace {

NumberPool& numbers() {
  static Immortal<NumberPool> pool(static_cast<int>(reserved_handles), std::numeric_limits<int>::max());
  return *pool;
}

std::unordered_map<int, Keyval*>& living_keys() {
  static Immortal<std::unordered_map<int, Keyval*>> keys;
  return *keys;
}

const char* plural_of(AttributeOwner owner) {
  if (owner == AttributeOwner::communicator) return "communicators";
  return owner == AttributeOwner::datatype ? "datatypes" : "windows";
}

bool is_predefined_key(int number) {
  return (number >= MPI_TAG_UB && number <= MPI_UNIVERSE_SIZE) ||
         (number >= MPI_WIN_BASE && number <= MPI_WIN_MODEL);
}

}  // namespace

Keyval::Keyval(AttributeOwner kind, const KeyCallbacks& functions)
    : owner{kind}, callbacks{functions}, number_{numbers()} {
  living_keys().emplace(number(), this);
}

Keyval::~Keyval() { living_keys().erase(number()); }

int create_keyval(AttributeOwner owner, const KeyCallbacks& callbacks) {
  return make<Keyval>(owner, callbacks).release()->number();
}

Keyval& checked_keyval(const char* name, int number, AttributeOwner owner) {
  if (number == MPI_KEYVAL_INVALID) fail(MPI_ERR_KEYVAL, "{} is MPI_KEYVAL_INVALID", name);
  if (is_predefined_key(number)) {
    const auto rightful = number < MPI_WIN_BASE ? AttributeOwner::communicator : AttributeOwner::window;
    fail(MPI_ERR_KEYVAL, "{} is {}, a predefined key, which can only be read from {}", name, number,
         plural_of(rightful));
  }
  const auto found = living_keys().find(number);
  if (found == living_keys().end())
    fail(MPI_ERR_KEYVAL, "{} is {}, which is no attribute key; was it freed, or never made?", name, number);
  Keyval& key = *found->second;
  if (key.owner != owner) {
    fail(MPI_ERR_KEYVAL, "{} is {}, which is a key for {}, not for {}", name, number, plural_of(key.owner),
         plural_of(owner));
  }
  return key;
}

void free_keyval(const char* name, int& number, AttributeOwner owner) {
  Keyval& key = checked_keyval(name, number, owner);
  // Freeing it again, while attributes keep it alive, is harmless.
  if (!std::exchange(key.is_freed, true)) Ref<Keyval>::adopt(&key);
  number = MPI_KEYVAL_INVALID;
}

}  // namespace tessera
