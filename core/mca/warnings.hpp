// Warnings wait until the pmi is up, because before that every rank would print its own copy.
#pragma once

#include <string>

#include "core/mca/catalogue.hpp"

namespace tessera::mca {

// Of one kind. A file that is no parameter file at all would give one for each of its lines.
inline constexpr std::size_t most_complaints = 20;

void warn_once(std::string text);
void warn_of_faults(const Plugin& plugin);

// Prints those that wait, and from now on prints at once.
void release_warnings();

}  // namespace tessera::mca
