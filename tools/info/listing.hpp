// What tessera_info has to tell, apart from how it is printed.
#pragma once

#include <string>
#include <vector>

#include "core/mca/declarations.hpp"

namespace tessera::listing {

struct ListedParameter {
  mca::Declaration declaration;
  std::string value;
  std::string default_value;
  const mca::Setting* setting = nullptr;  // Null if the value is the default.
};

// A component, or under the name "base" the parameters that belong to none.
struct Section {
  std::string framework;
  std::string component;
  const tessera_component* descriptor = nullptr;
  std::string path;
  std::vector<ListedParameter> parameters;
};

// Loads every plugin, so as to warn of those that a job could not load.
std::vector<Section> gather_sections();

// Keeps what "--param FRAMEWORK COMPONENTS" asks for. Either may be "all". Throws if one does not exist.
std::vector<Section> choose_sections(const std::vector<Section>& sections, const std::string& framework,
                                     const std::string& components);

bool has_fortran_bindings();

}  // namespace tessera::listing
