// The standard's hints for windows. Only alloc_shared_noncontig changes anything; the rest are reported back.
#pragma once

#include "engine/rma/window.hpp"

namespace tessera::rma {

// Keeps those that the standard defines, if they have a value that it allows.
void add_hints(Window& window, const KeyValues& hints);
KeyValues hints_in_effect(const Window& window);

}  // namespace tessera::rma
