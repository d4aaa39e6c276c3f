#include "tools/info/listing.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/mca/open_mpi_names.hpp"
#include "core/mca/settings.hpp"
#include "core/mca/value.hpp"
#include "core/mca/warnings.hpp"
#include "core/os/installation.hpp"

namespace tessera::listing {
namespace {

using namespace mca;

ListedParameter evaluate(Declaration declaration) {
  ListedParameter listed{std::move(declaration), {}, {}, nullptr};
  tessera_parameter& parameter = listed.declaration.parameter;
  assign(parameter, nullptr);
  listed.default_value = format_value(parameter);
  listed.setting = settings().find(listed.declaration.name);
  try {
    assign(parameter, listed.setting);
    listed.value = format_value(parameter);
  } catch (const Error&) {
    listed.value = listed.setting->value;  // Shown as typed; check_parameters says what is wrong with it.
  }
  return listed;
}

void add_section(std::vector<Section>& sections, Section section, std::vector<Declaration> declarations) {
  std::ranges::sort(declarations, {}, &Declaration::name);
  for (Declaration& declaration : declarations)
    if (declaration.framework == section.framework)
      section.parameters.push_back(evaluate(std::move(declaration)));
  sections.push_back(std::move(section));
}

void add_once(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::count(names, name) == 0) names.push_back(name);
}

}  // namespace

std::vector<Section> gather_sections() {
  const std::vector<Declaration> own = library_declarations();
  std::vector<std::string> families = catalogue().frameworks();
  for (const Declaration& declaration : own) add_once(families, declaration.framework);

  std::vector<Section> sections;
  for (const std::string& family : families) {
    add_section(sections, {family, "base", nullptr, {}, {}}, own);
    for (Plugin* plugin : catalogue().plugins(family)) {
      const tessera_component* descriptor = plugin->load(listing_services());
      warn_of_faults(*plugin);
      if (descriptor)
        add_section(sections, {family, plugin->name(), descriptor, plugin->path(), {}},
                    declarations_of(*plugin));
    }
  }
  return sections;
}

std::vector<Section> choose_sections(const std::vector<Section>& sections, const std::string& framework,
                                     const std::string& components) {
  std::vector<std::string> frameworks, names;
  std::vector<Section> chosen;
  for (const Section& section : sections) {
    add_once(frameworks, section.framework);
    if (framework != "all" && section.framework != framework) continue;
    add_once(names, section.component);
    chosen.push_back(section);
  }
  if (chosen.empty())
    fail(MPI_ERR_ARG, "there is no framework \"{}\". Known: {}", framework, join(frameworks, ", "));
  if (components == "all") return chosen;

  std::vector<std::string_view> wanted = items(components, ",");
  for (std::string_view& name : wanted) {
    name = component_alias(framework, name);
    if (std::ranges::count(names, name) == 0)
      fail(MPI_ERR_ARG, "{} has no component \"{}\". Known: {}", framework, name, join(names, ", "));
  }
  std::erase_if(chosen,
                [&](const Section& section) { return std::ranges::count(wanted, section.component) == 0; });
  return chosen;
}

bool has_fortran_bindings() {
  return ::access((installation_prefix() + "/lib/libmpi_fortran.so.1").c_str(), F_OK) == 0;
}

}  // namespace tessera::listing
