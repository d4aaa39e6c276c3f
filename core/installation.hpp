#pragma once

#include <string>

namespace tessera {

// The folder that holds bin/, lib/ and etc/. It is found from the program or library that this code is linked
// into, so an installation may be moved.
const std::string& installation_prefix();

const char* tessera_version();  // Such as "0.1.0".

}  // namespace tessera
