// Parameter files, values and lists of components, and what is read of a plugin before it is loaded.
#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/mca/collective_rules.hpp"
#include "core/mca/manifest.hpp"
#include "core/mca/parameter_file.hpp"
#include "core/mca/selection.hpp"
#include "core/mca/shared_object.hpp"
#include "core/mca/value.hpp"
#include "core/os/elf_file.hpp"
#include "fuzz.hpp"

namespace tessera::fuzz {
namespace {

using namespace mca;

ParameterFile parse(std::string_view text) { return parse_parameter_file(text, "file", Source::tune_file); }

bool mean_the_same(const ParameterFile& one, const ParameterFile& other) {
  const auto same = [](const Setting& left, const Setting& right) {
    return left.name == right.name && left.value == right.value && left.place == right.place;
  };
  return std::ranges::equal(one.settings, other.settings, same) && one.exports == other.exports &&
         one.errors == other.errors;
}

void check_parameter_file(std::string_view input) {
  const ParameterFile file = parse(input);
  for (const std::string& error : file.errors) require(error.starts_with("file"), "an error names the file");
  for (const Setting& setting : file.settings) {
    require(!setting.name.empty() && setting.name.find_first_of("= \t\n") == std::string::npos,
            "a name is fit for a variable");
    require(setting.value.find_first_of(std::string_view("\0\r\n", 3)) == std::string::npos,
            "a value is part of one line");
    const bool is_ascii =
        std::ranges::all_of(setting.value, [](unsigned char letter) { return letter < 128; });
    if (!is_ascii || setting.value.find('"') != std::string::npos) continue;
    const ParameterFile again = parse("name = \"" + setting.value + "\" # comment");
    require(again.settings.size() == 1 && again.settings[0].value == setting.value, "quotes keep any value");
  }

  if (input.find_first_of("\r\xff") != input.npos) return;
  std::string from_windows = "\xef\xbb\xbf";
  for (const std::string_view line : split(input, '\n')) from_windows.append(line).append("\r\n");
  require(mean_the_same(file, parse(from_windows)), "a byte-order mark and CRLF change nothing");
}

void check_assignment(tessera_parameter parameter, std::string_view text) {
  const Setting setting{"name", std::string(text), Source::command_line, ""};
  try {
    assign(parameter, &setting);
  } catch (const Error& error) {
    require(std::string_view(error.what()).starts_with("bad value"), "a refusal speaks of the value");
    require(parameter.number == parameter.default_number, "a bad value leaves the default");
    return;
  }
  const std::string shown = format_value(parameter);
  if (parameter.type == TESSERA_PARAMETER_STRING || trim(text).empty()) return;
  if (parameter.type <= TESSERA_PARAMETER_BYTES)
    require(parameter.number >= parameter.minimum && parameter.number <= parameter.maximum,
            "a value is in range");
  require(parse_value(parameter, shown) == parameter.number, "a value can be typed as it is shown");
}

void check_selection(std::string_view text) {
  const std::vector<std::string> known{"self", "sm", "tcp"};
  try {
    const Selection selection({"btl", std::string(text), Source::command_line, ""}, known);
    for (const std::string& name : known) {
      require(!selection.requests(name) || selection.allows(name), "what is asked for is allowed");
      require(!trim(text).starts_with('^') || !selection.requests(name), "an exclusion asks for nothing");
    }
  } catch (const Error& error) {
    require(std::string_view(error.what()).starts_with("btl = "), "a refusal quotes the list");
  }
}

void check_parameter_value(std::string_view input) {
  const std::uint8_t choice = take_byte(input);
  const std::string_view text = take_until(input, '\0');
  tessera_parameter parameter{};
  parameter.type = choice % 8;
  parameter.choices = "auto,ring,tree";
  parameter.maximum = (choice & 8) != 0 ? 4096 : INT64_MAX;
  parameter.minimum = -parameter.maximum - 1;
  if (parameter.type <= TESSERA_PARAMETER_CHOICE)
    check_assignment(parameter, text);
  else
    check_selection(text);
}

void check_rules(std::string_view input) {
  std::string written;
  try {
    written = format_rules(parse_rules(input));
  } catch (const Error& error) {
    return require(std::string_view(error.what()).starts_with("bad rule"), "a refusal quotes the rule");
  }
  require(format_rules(parse_rules(written)) == written, "rules survive being written");
}

void check_manifest(std::string_view input) {
  const auto manifest = Manifest::parse(input, "id");
  if (!manifest) return;
  const std::string written = write_manifest(manifest->component(), "id");
  const auto again = Manifest::parse(written, "id");
  require(again && write_manifest(again->component(), "id") == written, "a manifest survives being written");
  require(!Manifest::parse(input, "other"), "a manifest is for one build");

  is_needed(manifest->component().needed_when, [](auto kind, auto) { return kind.size() % 2 == 0; });
  for (tessera_parameter* parameter = manifest->component().parameters; parameter;
       parameter = parameter->next) {
    assign(*parameter, nullptr);
    require(!(describe_type(*parameter) + format_value(*parameter)).empty(), "a parameter can be listed");
  }
}

void check_shared_object(std::string_view input) {
  provide_file(input);
  try {
    const std::string id = inspect_shared_object("file");
    require(id.size() % 2 == 0 && id.find_first_not_of("0123456789abcdef") == id.npos,
            "a build id is hexadecimal");
  } catch (const Error& error) {
    require(std::string_view(error.what()).starts_with("it is "), "a refusal says what the file is");
  }
}

// mpiexec reads all this to see which MPI a program was built for.
void check_program_file(std::string_view input) {
  provide_file(input);
  const ElfFile file("file");
  const auto require_from_file = [&](std::string_view text) {
    require(input.find(text) != input.npos, "what is read lies within the file");
  };
  for (const std::string& note : file.notes()) require_from_file(note);
  for (const std::string& library : file.needed_libraries()) require_from_file(library);
  require_from_file(file.build_id());
  require_from_file(file.run_path());
  require_from_file(file.constants());
  file.for_each_global_symbol([&](std::string_view name, bool) { require_from_file(name); });
}

const Target all[] = {{"parameter_file", check_parameter_file},
                      {"parameter_value", check_parameter_value},
                      {"rules", check_rules},
                      {"manifest", check_manifest},
                      {"shared_object", check_shared_object},
                      {"program_file", check_program_file}};

}  // namespace
}  // namespace tessera::fuzz
