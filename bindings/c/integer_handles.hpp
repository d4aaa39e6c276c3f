#pragma once

#include <type_traits>

#include "bindings/c/call.hpp"
#include "core/base/object.hpp"

namespace tessera {

class Info;

// For the fromint calls, which cannot fail, yet need the lock while other threads may make the pool grow.
// They stay out of profiles, where they would outnumber the calls that a Fortran program makes.
template <class T>
HandleOf<T> look_up_integer(int integer) {
  if constexpr (std::is_same_v<T, Info>)
    return handle_from_integer<T>(integer);  // Its pool has its own lock.
  const bool locks = (call_mode.load(std::memory_order_relaxed) & CallMode::locked) != 0;
  if (locks) library_lock::acquire();
  const HandleOf<T> handle = handle_from_integer<T>(integer);
  if (locks) library_lock::release();
  return handle;
}

}  // namespace tessera
