// The rules of btl.h for what a plugin hands over. Both throw an error that names the plugin.
#pragma once

#include "frameworks/btl/transports.hpp"

namespace tessera::btl {

// Returns a copy of the full length, in which the entries that the plugin does not know are null.
tessera_btl checked_table(std::string_view name, const tessera_btl& given);
tessera_btl_endpoint checked_limits(const Channel& channel);

}  // namespace tessera::btl
