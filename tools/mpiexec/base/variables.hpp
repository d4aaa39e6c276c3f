// Environment variables, as NAME=VALUE entries.
#pragma once

#include "tools/mpiexec/base/text.hpp"

namespace tessera::launcher {

Words own_environment();
std::string_view name_in(std::string_view entry);
std::string_view value_in(std::string_view entry);  // Empty if there is no '='.

// A pattern that ends in '*' is a prefix.
bool matches_any(std::string_view name, const Words& patterns);
// Patterns for the variables that describe a host or a login.
Words variables_of_a_host();
// Those that would make a rank join the launcher that started mpiexec.
Words variables_of_other_launchers();

}  // namespace tessera::launcher
