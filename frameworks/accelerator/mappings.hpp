// Maps the device memory of the host's other processes. That is slow, so mappings are kept. But memory that
// its owner has freed stays allocated while it is mapped, so only the recent mappings are kept.
#pragma once

#include <tessera/job.h>

#include <memory>
#include <optional>

#include "frameworks/accelerator/accelerator.hpp"

namespace tessera::accelerator {

// An allocation, as its owner describes it to another process.
struct SharedAllocation {
  tessera_accelerator_handle handle;
  std::uint64_t id;
  std::uint64_t start;
  std::uint64_t bytes;
};

// Empty for memory that cannot be shared.
std::optional<SharedAllocation> share(const Memory& memory);

// The allocation's start, for copies to `near`. Null if it cannot be mapped.
std::shared_ptr<std::byte> map(tessera_process owner, const SharedAllocation& allocation, const Memory& near);

void unmap_all_of(tessera_process owner);
void unmap_all();

}  // namespace tessera::accelerator
