#pragma once

namespace tessera::runtime {

// Writes into each host's memory where another launcher has bound the job's ranks. All ranks call it.
void exchange_localities();

}  // namespace tessera::runtime
