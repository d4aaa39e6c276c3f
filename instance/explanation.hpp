// When --explain prints.
#pragma once

#include <string>

namespace tessera {

// Rank 0 learns what all ranks used, and prints it. A rank without mpi_explain has an empty text.
std::string own_explanation();
std::string merge_explanations(std::string lower, const std::string& higher);
void print_explanation_if_due();

// For programs that use only sessions: ranks may never communicate, so rank 0 prints only its own facts.
void explain_at_exit();

}  // namespace tessera
