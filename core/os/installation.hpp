#pragma once

#include <string>

namespace tessera {

// The folder that holds bin/, lib/ and etc/. It is found from the program or library that this code is linked
// into, so an installation may be moved. A lone copy of the library takes that of its original in the
// program's run path. If other users could have filled the folder, this is the path of that file itself,
// below which nobody can put anything.
const std::string& installation_prefix();

// Empty if there is an installation; otherwise the cause and the remedy.
std::string lack_of_installation();

const char* tessera_version();  // Such as "0.1.0".

}  // namespace tessera
