// Makes the dynamic loader give a program the drop-in libraries in place of Open MPI's or MPICH's. See
// docs/drop-in.md.
#pragma once

#include <map>
#include <string>

namespace tessera::launcher {

using Variables = std::map<std::string, std::string, std::less<>>;

// Removes the entries that an outer mpiexec, or another host's, has added.
void forget_drop_ins(Variables& variables);

void use_drop_ins(Variables& variables, const std::string& program);

}  // namespace tessera::launcher
