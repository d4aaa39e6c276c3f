// tessera_info --binary.
#pragma once

#include <string>

namespace tessera::listing {

// Prints which MPI a program or library was built for and what it misses. Returns whether it will run.
bool report_on_binary(const std::string& name);

}  // namespace tessera::listing
