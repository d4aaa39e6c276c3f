// The named sets of processes from which sessions make groups. Letter case does not matter in their names.
#pragma once

#include <span>
#include <string_view>

#include "engine/objects/group/group.hpp"

namespace tessera {

std::span<const std::string_view> process_set_names();
bool is_process_set(std::string_view name);

// Raises MPI_ERR_ARG for an unknown name.
Ref<Group> group_of_process_set(std::string_view name, std::uint32_t session);

}  // namespace tessera
