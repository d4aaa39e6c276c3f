// The environment variables that mpiexec does not simply hand on.
#pragma once

#include "core/base/variables.hpp"
#include "tools/mpiexec/base/text.hpp"

namespace tessera::launcher {

// A pattern that ends in '*' is a prefix.
bool matches_any(std::string_view name, const Words& patterns);
// Patterns for the variables that describe a host or a login.
Words variables_of_a_host();
// Those that would make a rank join the launcher that started mpiexec.
Words variables_of_other_launchers();

}  // namespace tessera::launcher
