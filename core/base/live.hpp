#pragma once

#include "core/base/object.hpp"

namespace tessera {

// Visits every T that exists, and keeps it alive meanwhile. `visit` may make and free others.
template <class T, class Visit>
void for_each_live(Visit visit) {
  for (std::uint32_t index = 0; index < Pool<T>::capacity(); ++index)
    if (T* object = Pool<T>::at(index)) visit(*Ref<T>{*object});
}

}  // namespace tessera
