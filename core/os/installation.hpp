#pragma once

#include <string>

namespace tessera {

// The folder that holds bin/, lib/ and etc/. It is found from the program or library that this code is linked
// into, so an installation may be moved. If other users could have filled that folder, this is the path of
// that file itself, below which nobody can put anything.
const std::string& installation_prefix();

// Empty if there is an installation; otherwise the cause and the remedy.
std::string lack_of_installation();

const char* tessera_version();  // Such as "0.1.0".

}  // namespace tessera
