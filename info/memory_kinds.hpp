// The info keys about kinds of memory. Those are "mpi", "system", and the name of each accelerator
// component whose driver is installed.
#pragma once

#include <cstdint>

#include "info/key_values.hpp"

namespace tessera {

inline constexpr const char* memory_kinds_key = "mpi_memory_alloc_kinds";

// It needs all locks, but no instance.
std::vector<std::string> usable_accelerators();

std::string memory_kinds_requested_at_launch();

// A session's own request replaces that of the launch.
void request_memory_kinds(std::uint32_t session, std::string_view kinds);
void forget_memory_kinds(std::uint32_t session);

// The kinds of memory that a session and its objects support. Requested kinds appear as they were spelt.
std::string memory_kinds_of(std::uint32_t session);

// Copies mpi_assert_memory_alloc_kinds, if it is given and names only supported kinds.
void take_memory_assertion(const KeyValues& given, KeyValues& kept);
// Whether that assertion is there, and rules out the memory of devices.
bool asserts_host_memory(const KeyValues& hints);

}  // namespace tessera
