// Checks of the arguments of the MPI_Info calls.
#pragma once

#include "bindings/arguments/arguments.hpp"
#include "info/info.hpp"

namespace tessera {

std::string_view checked_info_key(const char* name, const char* key);
std::string_view checked_info_value(const char* name, const char* value);

// A program's arguments. There are none if `words` is null, and they end early at a null one.
std::span<char* const> checked_command_line(char* const* words, int count);

}  // namespace tessera
