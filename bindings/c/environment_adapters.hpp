// What the calls about the library and the machine need.
#pragma once

#include <cstdlib>
#include <string_view>

#include "core/base/object.hpp"
#include "info/key_values.hpp"

namespace tessera {

std::string_view library_version();

double seconds_now();
double seconds_per_tick();

std::size_t alignment_from(const KeyValues& hints);
// To be freed with std::free.
void* allocate_for_user(Count bytes, const KeyValues& hints);
void free_for_user(void* memory);

}  // namespace tessera
