// What --explain prints, from the facts of core/mca/explain.hpp.
#pragma once

#include <string>
#include <string_view>

#include "core/mca/explain.hpp"

namespace tessera::explain {

// Rank 0 merges the other ranks' facts into its own, and prints them to standard error.
std::string serialise();
void merge(std::string_view serialised);
std::string report();
void print();

}  // namespace tessera::explain
