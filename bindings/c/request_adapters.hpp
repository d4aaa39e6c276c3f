// What the calls on requests need besides the engine.
#pragma once

#include <span>

#include "bindings/arguments/arguments.hpp"
#include "core/sync/lock.hpp"
#include "engine/messaging/request.hpp"

namespace tessera {

// Starts, cancels or changes a request. An error goes to the handler of the request's communicator.
template <class Action>
void act_on(Request& request, Action action) {
  try {
    action(request);
  } catch (const Error& error) {
    throw CommunicatorError{request.communicator, error.error_class(), error.what()};
  }
}

// A long array gives way now and then. Otherwise another thread would get one call for each whole array.
inline void start_all(std::span<MPI_Request> handles) {
  constexpr unsigned starts_per_turn = 64;
  unsigned started = 0;
  for (MPI_Request handle : handles) {
    act_on(checked_object<Request>("an entry of array_of_requests", handle), start_persistent);
    if (++started % starts_per_turn == 0) library_lock::give_way();
  }
}

// A test raises an error only for requests that are complete, and the flag must then say so too.
template <class Test>
void set_flag_by(int& flag, Test test) {
  flag = 1;
  flag = test();
}

}  // namespace tessera
