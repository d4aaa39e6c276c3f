// The kernel's random bytes, fit for secrets. Throws an Error if there are none.
#pragma once

#include <cstddef>

namespace tessera {

void fill_randomly(void* start, std::size_t bytes);  // At most 256.

template <class Plain>
Plain random_value() {
  Plain value{};
  fill_randomly(&value, sizeof value);
  return value;
}

}  // namespace tessera
