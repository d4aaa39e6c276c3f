#include "core/mca/declarations.hpp"

#include <fmt/core.h>

#include <limits>
#include <tessera/parameter.hpp>

#include "core/mca/settings.hpp"
#include "core/mca/value.hpp"

namespace tessera::mca {
namespace {

tessera_parameter plain_parameter(std::uint16_t type, const char* help, int default_number = 0) {
  tessera_parameter parameter{};
  parameter.type = type;
  parameter.help = help;
  parameter.minimum = std::numeric_limits<int>::min();
  parameter.maximum = std::numeric_limits<int>::max();
  parameter.default_number = default_number;
  return parameter;
}

}  // namespace

Declaration list_declaration(std::string_view framework) {
  return {std::string(framework), "base", std::string(framework),
          plain_parameter(TESSERA_PARAMETER_STRING, "Components to use (a,b) or to leave out (^a,b)")};
}

Declaration verbosity_declaration(std::string_view framework) {
  return {std::string(framework), "base", fmt::format("{}_base_verbose", framework),
          plain_parameter(TESSERA_PARAMETER_INTEGER,
                          "How much the framework and its components print, from 0 (nothing) to 100")};
}

Declaration priority_declaration(const tessera_component& component) {
  return {
      component.framework, component.name, fmt::format("{}_{}_priority", component.framework, component.name),
      plain_parameter(TESSERA_PARAMETER_INTEGER, "Of the components that can do a job, the highest gets it",
                      component.default_priority)};
}

std::vector<Declaration> library_declarations() {
  std::vector<Declaration> declarations;
  for (const tessera_parameter* parameter = plugin::declared_parameters; parameter;
       parameter = parameter->next) {
    const std::string name = parameter->name;
    declarations.push_back({name.substr(0, name.find('_')), "base", name, *parameter});
  }
  for (const std::string& framework : catalogue().frameworks()) {
    declarations.push_back(list_declaration(framework));
    declarations.push_back(verbosity_declaration(framework));
  }
  return declarations;
}

std::vector<Declaration> declarations_of(Plugin& plugin) {
  const tessera_component* component = plugin.describe();
  if (!component) return {};
  std::vector<Declaration> declarations{priority_declaration(*component)};
  for (const tessera_parameter* parameter = component->parameters; parameter; parameter = parameter->next)
    declarations.push_back(
        {plugin.framework(), plugin.name(), plugin.prefix() + parameter->name, *parameter});
  return declarations;
}

std::vector<Declaration> all_declarations() {
  std::vector<Declaration> declarations = library_declarations();
  for (const std::string& framework : catalogue().frameworks())
    for (Plugin* plugin : catalogue().plugins(framework))
      for (Declaration& declaration : declarations_of(*plugin))
        declarations.push_back(std::move(declaration));
  return declarations;
}

std::int64_t number_of(Declaration declaration) {
  assign(declaration.parameter, settings().find(declaration.name));
  return declaration.parameter.number;
}

Selection selection_of(std::string_view framework) {
  const Setting* list = settings().find(framework);
  return list ? Selection(*list, catalogue().component_names(framework)) : Selection();
}

}  // namespace tessera::mca
