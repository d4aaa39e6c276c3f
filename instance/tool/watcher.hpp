// The monitor by which MPI_T learns of messages. It counts them and raises events, from the first handle on.
#pragma once

#include <cstdint>
#include <string_view>

namespace tessera::tool {

void start_watching();
void stop_watching();

struct TransportTally {
  std::uint64_t messages_sent = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t messages_received = 0;
  std::uint64_t bytes_received = 0;
};

// These only grow.
const TransportTally& tally_of(std::string_view transport);
std::uint64_t unexpected_arrivals();
std::uint64_t connections_made();

}  // namespace tessera::tool
