#pragma once

#include <tessera/job.h>

#include <atomic>
#include <tessera/component.hpp>

namespace tessera::plugin {

// Call after publishing something that the doorbell's owner may be waiting for.
inline void ring(tessera_doorbell* doorbell) {
  // Only the compiler needs a fence: a process that goes to sleep orders the two accesses with membarrier.
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (std::atomic_ref{*doorbell}.load(std::memory_order_relaxed) != TESSERA_AWAKE) [[unlikely]]
    services().job->wake(doorbell);
}

}  // namespace tessera::plugin
