// Checks of the arguments of one-sided calls.
#pragma once

#include "bindings/arguments/data_arguments.hpp"
#include "engine/rma/creation.hpp"
#include "engine/rma/operations.hpp"
#include "info/info.hpp"

namespace tessera {

using rma::Window;

// The creating calls check their arguments inside the collective, so that the other ranks hear of a bad one.
struct WindowArguments {
  void* base = nullptr;
  Count size = 0;
  Count unit = 1;
  MPI_Info info = MPI_INFO_NULL;
  void* base_result = nullptr;  // Where the address of allocated memory goes.
  MPI_Win* result = nullptr;
};

void create_window(Communicator& parent, rma::Flavour flavour, const WindowArguments& arguments);

inline constexpr int post_assertions = MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT;
// Other MPIs also accept MPI_MODE_NOCHECK here.
inline constexpr int fence_assertions = post_assertions | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED;

int checked_assertions(const char* name, int assertions, int allowed);
rma::LockMode checked_lock_mode(const char* name, int lock_type);

[[gnu::cold]] const Datatype& checked_unnamed_element(const char* name, const Datatype& type);

inline const Datatype& checked_element(const char* name, MPI_Datatype handle) {
  const Datatype& type = checked_object<Datatype>(name, handle);
  return type.is_predefined() ? type : checked_unnamed_element(name, type);
}

// With MPI_NO_OP the origin's arguments mean nothing, and may be anything.
Buffer checked_operands(const void* address, Count count, MPI_Datatype datatype, const Operator& op);

template <class Void>
Void* checked_element_address(const char* name, Void* address) {
  if (address == nullptr) reject_null(name);
  return address;
}

inline const void* checked_operand(const char* name, const void* address, const Operator& op) {
  return op.operation() == Operation::no_op ? nullptr : checked_element_address(name, address);
}

// Returns whether there is a value.
bool get_attribute(Window& window, const char* name, int key, void*& value);

}  // namespace tessera
