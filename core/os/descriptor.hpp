#pragma once

#include <tessera/descriptor.hpp>

namespace tessera {

using plugin::Descriptor;

}  // namespace tessera
