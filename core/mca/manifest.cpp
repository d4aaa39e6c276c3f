#include "core/mca/manifest.hpp"

#include <utility>

#include "core/base/text.hpp"

namespace tessera::mca {
namespace {

std::string text_or_empty(const char* text) { return text ? text : ""; }

std::string heading(std::string_view build_id) {
  return encode_record(
      {{"tessera-manifest", std::to_string(TESSERA_COMPONENT_VERSION), std::string(build_id)}});
}

// A file that was cut short lacks this.
constexpr std::string_view ending = "\nend\n";

template <typename Integer>
bool read_number(std::string_view field, Integer& number) {
  const std::optional<std::int64_t> parsed = to_integer(field);
  if (!parsed || !std::in_range<Integer>(*parsed)) return false;
  number = static_cast<Integer>(*parsed);
  return true;
}

}  // namespace

std::string write_manifest(const tessera_component& component, std::string_view build_id) {
  using std::to_string;
  std::string text = heading(build_id);
  text += encode_record({{"component", component.framework, component.name,
                          to_string(component.interface_version), to_string(component.default_priority),
                          text_or_empty(component.needed_when), text_or_empty(component.description)}});
  for (const tessera_parameter* parameter = component.parameters; parameter; parameter = parameter->next)
    text +=
        encode_record({{"parameter", parameter->name, to_string(parameter->type), to_string(parameter->flags),
                        to_string(parameter->minimum), to_string(parameter->maximum),
                        to_string(parameter->default_number), text_or_empty(parameter->default_text),
                        text_or_empty(parameter->choices), text_or_empty(parameter->help)}});
  return text.append(ending.substr(1));
}

std::unique_ptr<Manifest> Manifest::parse(std::string_view text, std::string_view build_id) {
  if (build_id.empty() || !remove_prefix(text, heading(build_id)) || !text.ends_with(ending)) return nullptr;
  text.remove_suffix(ending.size());

  auto manifest = std::make_unique<Manifest>();
  for (const std::string_view line : split(text, '\n')) manifest->records_.push_back(decode_record(line));
  if (!manifest->read_component(manifest->records_.front())) return nullptr;
  for (const Record& record : std::span(manifest->records_).subspan(1))
    if (!manifest->read_parameter(record)) return nullptr;

  tessera_parameter** link = &manifest->component_.parameters;
  for (tessera_parameter& parameter : manifest->parameters_)
    *std::exchange(link, &parameter.next) = &parameter;
  return manifest;
}

bool Manifest::read_component(const Record& record) {
  if (record.size() < 7 || record[0] != "component") return false;
  component_.framework = record[1].c_str();
  component_.name = record[2].c_str();
  component_.needed_when = record[5].c_str();
  component_.description = record[6].c_str();
  return read_number(record[3], component_.interface_version) &&
         read_number(record[4], component_.default_priority);
}

bool Manifest::read_parameter(const Record& record) {
  if (record.size() < 10 || record[0] != "parameter") return false;
  tessera_parameter& parameter = parameters_.emplace_back();
  parameter.name = record[1].c_str();
  parameter.default_text = record[7].c_str();
  parameter.choices = record[8].c_str();
  parameter.help = record[9].c_str();
  return read_number(record[2], parameter.type) && read_number(record[3], parameter.flags) &&
         read_number(record[4], parameter.minimum) && read_number(record[5], parameter.maximum) &&
         read_number(record[6], parameter.default_number);
}

}  // namespace tessera::mca
