#pragma once

#include <span>

#include "tools/info/listing.hpp"

namespace tessera::listing {

// The components, and only those parameters that someone has set.
void print_summary(std::span<const Section> sections);
void print_in_full(std::span<const Section> sections);

// One fact a line, with colons between its fields, as ompi_info prints them.
void print_parsable(std::span<const Section> sections, bool with_parameters);

// The manual's page of parameters. It depends on their declarations alone, and on no setting.
void print_reference(std::span<const Section> sections);

}  // namespace tessera::listing
