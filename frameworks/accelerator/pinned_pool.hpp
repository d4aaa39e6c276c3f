// Host memory through which data passes to and from a device. Pinning takes far longer than a message does,
// so blocks stay pinned for their next use.
#pragma once

#include <memory>

#include "frameworks/accelerator/accelerator.hpp"

namespace tessera::accelerator {

struct ReturnBlock {
  void operator()(std::byte* start) const;

  std::size_t bytes = 0;
  bool is_pinned = false;
};
using HostBlock = std::unique_ptr<std::byte[], ReturnBlock>;

// Both begin at a page, and throw MPI_ERR_NO_MEM. The first is pinned unless the pool is full, or the driver
// refuses. The second takes memory only for the pages that are touched.
HostBlock take_pinned(const Memory& device, std::size_t bytes);
HostBlock take_pageable(std::size_t bytes);

}  // namespace tessera::accelerator
