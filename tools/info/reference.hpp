#pragma once

#include <span>

#include "tools/info/listing.hpp"

namespace tessera::listing {

// The manual's page of parameters. It depends on their declarations alone, and on no setting.
void print_reference(std::span<const Section> sections);

}  // namespace tessera::listing
