#include "core/mca/manifest.hpp"

#include <tessera/serialise.hpp>
#include <utility>

#include "core/base/text.hpp"

namespace tessera::mca {
namespace {

std::string text_or_empty(const char* text) { return text ? text : ""; }

std::string heading(std::string_view build_id) {
  return plugin::serialise(std::string("tessera-manifest"), std::uint32_t{TESSERA_COMPONENT_VERSION},
                           std::string(build_id));
}

}  // namespace

std::string write_manifest(const tessera_component& component, std::string_view build_id) {
  Manifest::Contents contents{component.framework,
                              component.name,
                              component.interface_version,
                              component.default_priority,
                              text_or_empty(component.needed_when),
                              text_or_empty(component.description),
                              {}};
  for (const tessera_parameter* parameter = component.parameters; parameter; parameter = parameter->next)
    contents.parameters.push_back({parameter->name, parameter->type, parameter->flags, parameter->minimum,
                                   parameter->maximum, parameter->default_number,
                                   text_or_empty(parameter->default_text), text_or_empty(parameter->choices),
                                   text_or_empty(parameter->help)});
  return heading(build_id) + plugin::serialise(contents);
}

std::unique_ptr<Manifest> Manifest::parse(std::string_view bytes, std::string_view build_id) {
  if (build_id.empty() || !remove_prefix(bytes, heading(build_id))) return nullptr;
  std::optional<Contents> contents = plugin::deserialise<Contents>(bytes);
  return contents ? std::make_unique<Manifest>(std::move(*contents)) : nullptr;
}

Manifest::Manifest(Contents contents) : contents_(std::move(contents)) {
  component_.framework = contents_.framework.c_str();
  component_.name = contents_.name.c_str();
  component_.interface_version = contents_.interface_version;
  component_.default_priority = contents_.default_priority;
  component_.needed_when = contents_.needed_when.c_str();
  component_.description = contents_.description.c_str();

  tessera_parameter** link = &component_.parameters;
  for (const Parameter& stored : contents_.parameters) {
    tessera_parameter& parameter = parameters_.emplace_back();
    parameter.name = stored.name.c_str();
    parameter.type = stored.type;
    parameter.flags = stored.flags;
    parameter.minimum = stored.minimum;
    parameter.maximum = stored.maximum;
    parameter.default_number = stored.default_number;
    parameter.default_text = stored.default_text.c_str();
    parameter.choices = stored.choices.c_str();
    parameter.help = stored.help.c_str();
    *std::exchange(link, &parameter.next) = &parameter;
  }
}

}  // namespace tessera::mca
