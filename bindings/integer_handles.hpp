#pragma once

#include "bindings/call.hpp"
#include "engine/object/object.hpp"

namespace tessera {

// For the fromint calls, which cannot fail, yet need the lock while other threads may make the pool grow.
template <class T>
HandleOf<T> look_up_integer(const char* call_name, int integer) {
  const Call call{call_name};
  return handle_from_integer<T>(integer);
}

}  // namespace tessera
