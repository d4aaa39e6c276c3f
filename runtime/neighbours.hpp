// Neighbours are the job's other processes on this host, where they may reach into each other's memory. With
// fault tolerance there are none: a dead process's pid may become another's.
#pragma once

#include <tessera/job.h>

#include "frameworks/smsc/smsc.hpp"

namespace tessera::runtime {

// Both may be called before the job is joined.
bool has_neighbours();
bool is_neighbour(tessera_process process);

// Opens the smsc framework, and returns whether it has a component. The first call needs all locks.
bool open_to_neighbours();

// A value for a witness that is never 0, and that no other process or serial number has.
std::uint64_t witness_value(std::uint32_t serial);
smsc::Witness lasting_witness();

// Probes the link on its first use.
bool reaches(smsc::Link& link, tessera_process neighbour, smsc::Witness witness);

}  // namespace tessera::runtime
