// The values that ranks publish for each other, and the job's secret. job.h describes the services.
#pragma once

#include <tessera/job.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace tessera::runtime {

// All that one process has published, by key.
using AddressRecord = std::map<std::string, std::string, std::less<>>;

// For remote jobs, which also get what was published after finish_publishing.
std::string own_address_record();
AddressRecord parse_address_record(std::string_view bytes);

int publish(const char* key, const void* value, std::size_t bytes) noexcept;

// Makes this rank's record visible to the job. Until then, look-ups of this rank wait.
void finish_publishing();
bool has_finished_publishing();

int look_up(tessera_process process, const char* key, const void** value, std::size_t* bytes) noexcept;
int try_look_up(tessera_process process, const char* key, const void** value, std::size_t* bytes) noexcept;

// Returns whether `look_up` can answer for that process without waiting. If not, its record is being fetched.
bool request_address_record(tessera_process process) noexcept;

// Afterwards no look-up needs the launcher.
void fetch_all_address_records();

const char* host_name_of(tessera_process process) noexcept;

const std::uint8_t* job_secret() noexcept;

}  // namespace tessera::runtime
