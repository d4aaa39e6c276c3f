// What it takes for Open MPI's job scripts and parameter files to keep working.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/mca/setting.hpp"

namespace tessera::mca {

// The setting in Tessera's terms, or nothing if it would mislead.
std::optional<Setting> translate(Setting setting);

// Whether Open MPI has such a parameter. Only asked of names that Tessera does not know.
bool is_open_mpi_parameter(std::string_view name);

// Tessera's name for a component: "sm" for btl "vader". Other names come back unchanged.
std::string_view component_alias(std::string_view framework, std::string_view name);

// Whether Open MPI's users name that component to switch its framework off.
bool means_no_component(std::string_view framework, std::string_view name);

// For a component that only Open MPI has: Tessera's components that replace it, which may be none.
std::optional<std::vector<std::string_view>> stand_ins(std::string_view framework, std::string_view name);

// Whether PRRTE's parameter of that name may mean something to mpiexec.
bool concerns_launcher(std::string_view name);

}  // namespace tessera::mca
