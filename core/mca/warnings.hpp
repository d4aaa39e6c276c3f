// Warnings wait until the pmi is up, because before that every rank would print its own copy.
#pragma once

#include <tessera/host.h>

#include <string>

#include "core/mca/catalogue.hpp"

namespace tessera::mca {

// The most warnings of one kind. A file that is no parameter file would otherwise give one for each line.
inline constexpr std::size_t most_complaints = 20;

void add_warning(std::string text);
void warn_of_faults(const Plugin& plugin);

// Both print the warnings that have been added. The second does so only once the first has been called.
void release_warnings(const tessera_host_services& host);
void print_released_warnings(const tessera_host_services& host);

}  // namespace tessera::mca
