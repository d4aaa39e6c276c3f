// The operations of cards.hpp for a job on one host, which need nothing but its shared memory.
#pragma once

#include <tessera/job.h>

#include <cstddef>
#include <cstdint>

namespace tessera::runtime::host_cards {

int publish(const char* key, const void* value, std::size_t bytes) noexcept;
void finish_publishing();
bool has_finished_publishing(tessera_process process);
int look_up(tessera_process process, const char* key, const void** value, std::size_t* bytes) noexcept;
const std::uint8_t* job_secret() noexcept;

}  // namespace tessera::runtime::host_cards
