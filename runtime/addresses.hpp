// The values that ranks publish for each other, and the job's secret. job.h describes the services.
#pragma once

#include <tessera/job.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace tessera::runtime {

// All that one process has published.
using Card = std::map<std::string, std::string, std::less<>>;

// For other jobs, which also get what was published after this job had started.
std::string own_card();
Card parse_card(std::string_view text);

int publish(const char* key, const void* value, std::size_t bytes) noexcept;

// From now on, those who look for another key of this rank's stop waiting for it.
void finish_publishing();

int look_up(tessera_process process, const char* key, const void** value, std::size_t* bytes) noexcept;

// Whether a look-up might have to wait for the process to start.
bool may_be_late(tessera_process process);

// Afterwards no look-up needs the launcher.
void look_up_all();

const char* host_name_of(tessera_process process) noexcept;

const std::uint8_t* job_secret() noexcept;

}  // namespace tessera::runtime
