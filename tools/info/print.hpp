#pragma once

#include <span>

#include "tools/info/listing.hpp"

namespace tessera::listing {

// Where the value comes from, such as "default" or "file (PATH:LINE)".
std::string source_of(const ListedParameter& listed);

// The components, and only those parameters that someone has set.
void print_summary(std::span<const Section> sections);
void print_in_full(std::span<const Section> sections);

// One fact a line, with colons between its fields, as ompi_info prints them.
void print_parsable(std::span<const Section> sections, bool with_parameters);
void print_parsable_sections(std::span<const Section> sections, bool with_parameters);  // No heading.

// The manual's page of parameters. It depends on their declarations alone, and on no setting.
void print_reference(std::span<const Section> sections);

}  // namespace tessera::listing
