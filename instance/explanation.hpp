// When --explain prints.
#pragma once

#include <string>

namespace tessera {

// Rank 0 learns what all ranks used, and prints it. A rank that was not asked has an empty text.
std::string own_explanation();
std::string merge_explanations(std::string lower, const std::string& higher);
void print_explanation_if_due();

// For programs that use only sessions: their ranks need never meet, so rank 0 speaks for itself.
void explain_at_exit();

}  // namespace tessera
