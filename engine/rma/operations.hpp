// Puts, gets and accumulations. Those on a shared target are done when they return.
#pragma once

#include "engine/objects/op/operator.hpp"
#include "engine/rma/window.hpp"

namespace tessera::rma {

// Where an operation goes. `rank` may be MPI_PROC_NULL.
struct Destination {
  Window& window;
  Rank rank;
  Count displacement;
  Count count;
  const Datatype& type;
};

void put(const Buffer& origin, const Destination& to);
void get(const Buffer& origin, const Destination& from);

// `result` may be null. MPI_NO_OP ignores `origin`.
void accumulate(const Buffer& origin, const Buffer* result, const Destination& to, const Operator& op);

// The destination is one element of a predefined type. The pointers are to host memory.
void fetch_and_operate(const void* origin, void* result, const Destination& to, const Operator& op);
void compare_and_swap(const void* origin, const void* expected, const Buffer& result, const Destination& to);

// A request for the local completion of what has been asked of that rank.
Ref<Request> request_for_earlier_operations(Window& window, Rank rank);

}  // namespace tessera::rma
