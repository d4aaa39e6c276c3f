// What the calls on requests need besides the engine.
#pragma once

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

// A test raises an error only for requests that are complete, and the flag must then say so too.
template <class Test>
void set_flag_by(int& flag, Test test) {
  flag = 1;
  flag = test();
}

}  // namespace tessera
