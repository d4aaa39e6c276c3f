// Warnings wait until the pmi is up, because before that every rank would print its own copy.
#pragma once

#include <string>

#include "core/mca/catalogue.hpp"

namespace tessera::mca {

// The most warnings of one kind. A file that is no parameter file would otherwise give one for each line.
inline constexpr std::size_t most_complaints = 20;

void warn_once(std::string text);
void warn_of_faults(const Plugin& plugin);

// Prints the held-back warnings. Later ones are printed at once.
void release_warnings();

}  // namespace tessera::mca
