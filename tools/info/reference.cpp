#include "tools/info/reference.hpp"

#include <fmt/core.h>

#include "core/mca/value.hpp"

namespace tessera::listing {
namespace {

constexpr std::string_view introduction = R"(# Reference of parameters

`tessera_info --reference` writes this page from the parameters' declarations.
[Parameters](parameters.md) says how to set them.
)";

std::string table_cell(const char* text) {
  std::string cell;
  for (const char letter : std::string_view(text ? text : "")) {
    if (letter == '|' || letter == '<' || letter == '*') cell += '\\';
    cell += letter == '\n' ? ' ' : letter;
  }
  return cell;
}

void print_row(const ListedParameter& listed) {
  const tessera_parameter& parameter = listed.declaration.parameter;
  std::string meaning = table_cell(parameter.help);
  if (!meaning.empty() && !meaning.ends_with('.')) meaning += '.';
  if (parameter.type != TESSERA_PARAMETER_STRING && parameter.type != TESSERA_PARAMETER_BOOLEAN)
    meaning += fmt::format(" Takes {}.", mca::describe_type(parameter));
  if (parameter.flags & TESSERA_PARAMETER_STEERING)
    meaning += " A communicator uses its lowest rank's value.";
  fmt::print("| `{}` | {} | {} |\n", listed.declaration.name,
             listed.default_value.empty() ? "" : fmt::format("`{}`", listed.default_value), meaning);
}

}  // namespace

void print_reference(std::span<const Section> sections) {
  fmt::print("{}", introduction);
  for (const Section& section : sections) {
    if (section.descriptor)
      fmt::print("\n### {} {}\n\n{}.\n", section.framework, section.component,
                 table_cell(section.descriptor->description));
    else
      fmt::print("\n## {}\n", section.framework);
    fmt::print("\n| Parameter | Default | Meaning |\n|---|---|---|\n");
    for (const ListedParameter& listed : section.parameters) print_row(listed);
  }
}

}  // namespace tessera::listing
