// A program that a rank starts inherits the launcher's variables, but is not that rank. So a rank marks one
// of them when it joins, by overwriting its first character. It picks one that programs have no reason to
// read.
#pragma once

#include <tessera/pmi.h>

namespace tessera::pmi_shared {

void mark_as_taken(const char* variable);
bool is_marked_as_taken(const char* variable);

// For programs that got an earlier copy of a rank's environment, as from Python's os.environ: whether an
// ancestor has marked the very value that this process has.
bool is_taken_by_ancestor(const char* variable);

// What `join` returns in such a program.
int decline_as_child(tessera_pmi_job* job);

}  // namespace tessera::pmi_shared
