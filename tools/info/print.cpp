#include "tools/info/print.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/base/text.hpp"
#include "core/mca/value.hpp"
#include "core/os/installation.hpp"
#include "info/memory_kinds.hpp"

namespace tessera::listing {
namespace {

constexpr std::string_view steering_remark = " A communicator uses its lowest rank's value.";

std::string_view or_empty(const char* text) { return text ? text : ""; }

void print_paragraph(std::string_view text) {
  constexpr std::size_t width = 94;
  std::string line;
  for (const std::string_view word : mca::items(text, " \n")) {
    if (!line.empty() && line.size() + word.size() >= width) {
      fmt::print("     {}\n", line);
      line.clear();
    }
    line += fmt::format(" {}", word);
  }
  if (!line.empty()) fmt::print("     {}\n", line);
}

void print_value(const ListedParameter& listed) {
  fmt::print("  {} = {}  [{}]\n", listed.declaration.name, listed.value.empty() ? "\"\"" : listed.value,
             source_of(listed));
}

void print_parameter(const ListedParameter& listed) {
  const tessera_parameter& parameter = listed.declaration.parameter;
  print_value(listed);
  print_paragraph(or_empty(parameter.help));
  std::string facts;
  if (parameter.type != TESSERA_PARAMETER_STRING)
    facts = fmt::format("Takes {}.", mca::describe_type(parameter));
  if (listed.setting && !listed.default_value.empty())
    facts += fmt::format(" Default: {}.", listed.default_value);
  if (parameter.flags & TESSERA_PARAMETER_STEERING) facts += steering_remark;
  print_paragraph(facts);
}

void print_heading() {
  fmt::print("Tessera {} in {}\n", tessera_version(), installation_prefix());
  if (const std::string lack = lack_of_installation(); !lack.empty()) fmt::print("{}.\n", lack);
}

void print_parsable(const ListedParameter& listed) {
  constexpr const char* type_names[] = {"int", "size_t", "bool", "string", "int"};
  const auto& [framework, component, name, parameter] = listed.declaration;
  const std::string start = fmt::format("mca:{}:{}:param:{}", framework, component, name);
  const auto print_field = [&](std::string_view field, std::string_view text) {
    std::string one_line(text);
    std::ranges::replace(one_line, '\n', ' ');
    fmt::print("{}:{}:{}\n", start, field, one_line);
  };

  print_field("value", listed.value.find(':') == std::string::npos ? listed.value : '"' + listed.value + '"');
  print_field("source", source_of(listed));
  print_field("status", "read-only");
  print_field("level", "1");
  print_field("help", or_empty(parameter.help));
  int number = 0;
  for (const std::string_view choice : mca::items(
           parameter.type == TESSERA_PARAMETER_BOOLEAN ? "false,true" : or_empty(parameter.choices), ","))
    print_field("enumerator", fmt::format("value:{}:{}", number++, choice));
  print_field("deprecated", "no");
  print_field("type", type_names[parameter.type]);
  print_field("disabled", "false");
}

constexpr std::string_view reference_introduction = R"(# Reference of parameters

`tessera_info --reference` writes this page from the parameters' declarations.
[Parameters](parameters.md) says how to set them.
)";

std::string table_cell(const char* text) {
  std::string cell;
  for (const char letter : or_empty(text)) {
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
  if (parameter.flags & TESSERA_PARAMETER_STEERING) meaning += steering_remark;
  fmt::print("| `{}` | {} | {} |\n", listed.declaration.name,
             listed.default_value.empty() ? "" : fmt::format("`{}`", listed.default_value), meaning);
}

}  // namespace

std::string source_of(const ListedParameter& listed) {
  using enum mca::Source;
  if (!listed.setting) return "default";
  const std::string& place = listed.setting->place;
  switch (listed.setting->source) {
    case launcher:
      return "default (computed by mpiexec)";
    case command_line:
      return "command line";
    case environment:
    case open_mpi_environment:
      return fmt::format("environment ({})", place);
    case override_file:
      return fmt::format("override file ({})", place);
    default:
      return fmt::format("file ({})", place);
  }
}

void print_summary(std::span<const Section> sections) {
  print_heading();
  fmt::print("\nComponents:\n");
  for (const Section& section : sections)
    if (section.descriptor)
      fmt::print("  {:<11} {:<10} {}\n", section.framework, section.component,
                 or_empty(section.descriptor->description));
  const std::vector<std::string> usable = usable_accelerators();
  fmt::print("\nGPU memory: {}\n",
             usable.empty() ? "none, since no accelerator component is allowed and has its driver here"
                            : mca::join(usable, ", "));

  const char* heading = "\nParameters that are set:\n";
  for (const Section& section : sections) {
    for (const ListedParameter& listed : section.parameters) {
      if (!listed.setting) continue;
      fmt::print("{}", std::exchange(heading, ""));
      print_value(listed);
    }
  }
  fmt::print("\n\"tessera_info --all\" lists every parameter.\n");
}

void print_in_full(std::span<const Section> sections) {
  print_heading();
  for (const Section& section : sections) {
    if (const tessera_component* descriptor = section.descriptor) {
      fmt::print("\n{} {}: {}\n  File: {}\n", section.framework, section.component,
                 or_empty(descriptor->description), section.path);
      if (descriptor->needed_when) fmt::print("  Loaded when: {}\n", descriptor->needed_when);
    } else {
      fmt::print("\n{}\n", section.framework);
    }
    for (const ListedParameter& listed : section.parameters) print_parameter(listed);
  }
}

void print_parsable(std::span<const Section> sections, bool with_parameters) {
  fmt::print("package:Tessera\ntessera:version:full:{}\npath:prefix:{}\n", tessera_version(),
             installation_prefix());
  fmt::print("accelerator:usable:{}\n", mca::join(usable_accelerators(), ","));
  print_parsable_sections(sections, with_parameters);
}

void print_parsable_sections(std::span<const Section> sections, bool with_parameters) {
  for (const Section& section : sections) {
    if (const tessera_component* descriptor = section.descriptor) {
      fmt::print("mca:{}:{}:version:mca:{}.0.0\n", section.framework, section.component, descriptor->version);
      fmt::print("mca:{}:{}:version:api:{}.0.0\n", section.framework, section.component,
                 descriptor->interface_version);
    }
    if (with_parameters)
      for (const ListedParameter& listed : section.parameters) print_parsable(listed);
  }
}

void print_reference(std::span<const Section> sections) {
  fmt::print("{}", reference_introduction);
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
