// An attribute that Fortran sets is an integer, of which C gets the address. One that C sets is an address,
// which Fortran gets as an integer. `Integer` is MPI_Aint, or int in the deprecated calls.
#pragma once

#include "bindings/fortran/handles.hpp"
#include "bindings/fortran/procedure.hpp"

namespace tessera::fortran {

// Stores the integer, and returns its address, which is C's attribute. It lasts until `release_attribute`.
void* store_attribute(int key, MPI_Aint value);
void release_attribute(int key, void* attribute);
MPI_Aint attribute_value(int key, void* attribute);

template <class Integer>
class OutAttribute {
 public:
  OutAttribute(Integer* variable, int key) : variable_{variable}, key_{key} {}
  ~OutAttribute() {
    if (attribute_ != this) *variable_ = static_cast<Integer>(attribute_value(key_, attribute_));
  }
  operator void*() { return &attribute_; }

 private:
  Integer* variable_;
  int key_;
  void* attribute_ = this;  // Until one is found.
};

// The extra state of a key made in Fortran, whose callbacks in C are the two below.
struct KeyState {
  Procedure copy;
  Procedure erase;
  MPI_Aint extra_state;
};
void* key_state(Procedure copy, Procedure erase, MPI_Aint extra_state);

template <class Handle, class Integer>
int copy_attribute(Handle object, int key, void* state, void* attribute, void* copy, int* keep) {
  const KeyState& callbacks = *static_cast<KeyState*>(state);
  const MPI_Aint original = attribute_value(key, attribute);
  int handle = to_integer(object);
  auto extra_state = static_cast<Integer>(callbacks.extra_state);
  auto value = static_cast<Integer>(original);
  Integer result = 0;
  const int code = call_for_code(callbacks.copy, &handle, &key, &extra_state, &value, &result, keep);
  if (code != MPI_SUCCESS || *keep == 0) return code;

  const bool is_same_address = original == reinterpret_cast<MPI_Aint>(attribute) && result == value;
  *static_cast<void**>(copy) = is_same_address ? attribute : store_attribute(key, result);
  return MPI_SUCCESS;
}

template <class Handle, class Integer>
int delete_attribute(Handle object, int key, void* attribute, void* state) {
  const KeyState& callbacks = *static_cast<KeyState*>(state);
  int handle = to_integer(object);
  auto extra_state = static_cast<Integer>(callbacks.extra_state);
  auto value = static_cast<Integer>(attribute_value(key, attribute));
  const int code = call_for_code(callbacks.erase, &handle, &key, &value, &extra_state);
  if (code == MPI_SUCCESS) release_attribute(key, attribute);
  return code;
}

}  // namespace tessera::fortran
