// Barriers, broadcasts and allgathers that need no transport. job.h describes them.
#pragma once

#include <cstddef>

#include "runtime/job.hpp"

namespace tessera::runtime {

// What a wait calls to keep messages moving, since peers may need this rank's answers meanwhile. It returns
// whether anything happened. It is not called before finish_publishing, and may be null until then.
using Progress = bool (*)();

int barrier(Progress progress, int scope) noexcept;
int broadcast(Progress progress, int scope, void* data, std::size_t bytes) noexcept;
int allgather(Progress progress, int scope, const void* own, std::size_t bytes, void* all) noexcept;
int shared_broadcast(Progress progress, int scope, const void* data, std::size_t bytes,
                     const void** copy) noexcept;
int shared_allgather(Progress progress, int scope, const void* own, std::size_t bytes,
                     const void** all) noexcept;

// Returns once a look-up of that process needs no wait. It is for btls that call `lookup` in their `connect`.
void await_address_record(Progress progress, tessera_process process);

// The whole table of job.h, for plugins.
template <Progress progress>
tessera_job_services job_services_with_exchanges() {
  tessera_job_services table = job_services();
  table.barrier = [](auto... arguments) { return barrier(progress, arguments...); };
  table.broadcast = [](auto... arguments) { return broadcast(progress, arguments...); };
  table.allgather = [](auto... arguments) { return allgather(progress, arguments...); };
  table.shared_broadcast = [](auto... arguments) { return shared_broadcast(progress, arguments...); };
  table.shared_allgather = [](auto... arguments) { return shared_allgather(progress, arguments...); };
  return table;
}

}  // namespace tessera::runtime
