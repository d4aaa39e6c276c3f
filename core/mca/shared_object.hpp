// A plugin's file. Both functions throw an Error whose text says what is wrong with it.
#pragma once

#include <tessera/component.h>

#include <string>

namespace tessera::mca {

// Checks that the file is whole, since loading one that was cut short ends in SIGBUS. Returns its build id in
// hexadecimal, which is empty if it has none.
std::string inspect_shared_object(const std::string& path);

// Loads an inspected file, which is never unloaded. Calls its entry point and checks the descriptor.
tessera_component& load_shared_object(const std::string& path, const tessera_services& services);

}  // namespace tessera::mca
