#pragma once

#include <string_view>

namespace tessera {

// Between a thread level and its name. Both raise an error that lists the levels.
const char* name_of_thread_level(int level);
int thread_level_named(std::string_view name);

}  // namespace tessera
