// The library's own parameters. They are declared like a component's, but with their full names:
//
//   const Param<bool> explain_at_end{"mpi_explain", false, "Print which components ran"};
#pragma once

#include <tessera/parameter.hpp>

namespace tessera {

using plugin::Bytes;
using plugin::Param;
using namespace plugin::literals;

// Gives the declared parameters their values; until then they hold their defaults. Only the first call does
// anything, and Framework::open makes it too. It neither throws for a bad value nor prints.
void load_parameters();

// Sets any parameter on behalf of a tool. Only for use before start-up: it invalidates the values of string
// parameters, and open components would not notice the change.
void change_parameter(const char* name, const char* value);

// Call once the pmi is up, so that each warning is printed once per job. Warns of unknown names, and throws
// for a bad value or list, even one meant for a component that will not be opened.
void check_parameters(const tessera_host_services& host);

}  // namespace tessera
