// Every parameter there is, whether or not its component is loaded.
#pragma once

#include <tessera/component.h>

#include <string>
#include <string_view>
#include <vector>

#include "core/mca/catalogue.hpp"
#include "core/mca/selection.hpp"

namespace tessera::mca {

struct Declaration {
  std::string framework;  // For the library's own, the first word of the name, such as "mpi".
  std::string component;  // "base" if it belongs to none.
  std::string name;
  tessera_parameter parameter;  // A copy. Its texts last as long as what Plugin::describe returned.
};

// The parameters that the loader declares on behalf of each framework and component.
Declaration list_declaration(std::string_view framework);
Declaration verbosity_declaration(std::string_view framework);
Declaration priority_declaration(const tessera_component& component);

std::vector<Declaration> library_declarations();    // Those of the frameworks too.
std::vector<Declaration> declarations_of(Plugin&);  // None if it is broken.
std::vector<Declaration> all_declarations();

// These throw if the user's setting is bad.
std::int64_t number_of(Declaration declaration);
Selection selection_of(std::string_view framework);

}  // namespace tessera::mca
