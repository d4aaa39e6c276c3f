// Barriers, broadcasts and allgathers that need no transport. job.h describes them.
#pragma once

#include <tessera/job.h>

#include <cstddef>

namespace tessera::runtime {

int barrier(int scope) noexcept;
int broadcast(int scope, void* data, std::size_t bytes) noexcept;
int allgather(int scope, const void* own, std::size_t bytes, void* all) noexcept;
int shared_broadcast(int scope, const void* data, std::size_t bytes, const void** copy) noexcept;
int shared_allgather(int scope, const void* own, std::size_t bytes, const void** all) noexcept;

// Drives progress until the process's addresses can be looked up with no wait. A btl's own look-up blocks.
void await_start_of(tessera_process process);

// Once the transports have started, peers may need this rank's answers while it waits in an exchange.
// `progress` returns whether anything happened.
void set_progress(bool (*progress)());

}  // namespace tessera::runtime
