// Attribute keys, for every kind of object that has attributes.
#pragma once

#include "core/base/number_pool.hpp"
#include "core/base/object.hpp"

namespace tessera {

enum class AttributeOwner { communicator, datatype, window };

// What a key does when an object is duplicated or an attribute is deleted. `copy` and `erase` adapt the
// user's functions to one language and handle type. They are null where there is nothing to call.
struct KeyCallbacks {
  using UserFunction = void (*)();

  int (*copy)(const KeyCallbacks&, void* handle, int key, void* value, void** copy, int* keep) = nullptr;
  int (*erase)(const KeyCallbacks&, void* handle, int key, void* value) = nullptr;
  UserFunction user_copy = nullptr;
  UserFunction user_erase = nullptr;
  void* context = nullptr;  // In C, the user's extra state.
};

// The callbacks of a key made in C, where the functions may be the ABI's sentinels.
template <class Handle>
KeyCallbacks c_key_callbacks(int (*copy)(Handle, int, void*, void*, void*, int*),
                             int (*erase)(Handle, int, void*, void*), void* extra_state) {
  using Copy = decltype(copy);
  using Erase = decltype(erase);
  KeyCallbacks callbacks{.user_copy = reinterpret_cast<KeyCallbacks::UserFunction>(copy),
                         .user_erase = reinterpret_cast<KeyCallbacks::UserFunction>(erase),
                         .context = extra_state};
  if (callbacks.user_copy == reinterpret_cast<KeyCallbacks::UserFunction>(MPI_COMM_DUP_FN)) {
    callbacks.copy = [](const KeyCallbacks&, void*, int, void* value, void** result, int* keep) {
      *result = value;
      *keep = 1;
      return MPI_SUCCESS;
    };
  } else if (copy != nullptr) {
    callbacks.copy = [](const KeyCallbacks& self, void* handle, int key, void* value, void** result,
                        int* keep) {
      const auto function = reinterpret_cast<Copy>(self.user_copy);
      return function(static_cast<Handle>(handle), key, self.context, value, result, keep);
    };
  }
  if (erase != nullptr) {
    callbacks.erase = [](const KeyCallbacks& self, void* handle, int key, void* value) {
      return reinterpret_cast<Erase>(self.user_erase)(static_cast<Handle>(handle), key, value, self.context);
    };
  }
  return callbacks;
}

// A key lives until the user has freed it and its last attribute is gone.
class Keyval : public Object {
 public:
  Keyval(AttributeOwner kind, const KeyCallbacks& functions);
  ~Keyval();

  int number() const { return number_.value(); }

  const AttributeOwner owner;
  const KeyCallbacks callbacks;
  bool is_freed = false;  // The user has given up their reference.

 private:
  PooledNumber number_;
};

// Returns the new key's number.
int create_keyval(AttributeOwner owner, const KeyCallbacks& callbacks);

// Raises MPI_ERR_KEYVAL for a key that is unknown, gone, of another kind, or predefined (such as MPI_TAG_UB,
// which a getter must handle first). `name` is the argument's name, for the message.
Keyval& checked_keyval(const char* name, int number, AttributeOwner owner);

// Frees the key and sets `number` to MPI_KEYVAL_INVALID.
void free_keyval(const char* name, int& number, AttributeOwner owner);

}  // namespace tessera
