// --profile and --trace: records the MPI calls of this process.
#pragma once

#include <cstdint>
#include <string>

namespace tessera::observation {

// Sets CallMode::observed for good if either is asked for. Throws if the trace cannot be written.
void start();
bool is_on();

// Records the call in which `start` ran, which began before anyone knew to observe it.
void record_start_up(const char* name);

// Only while it is on. Any thread may call these, with or without the library's lock, and calls may nest.
void begin_call(const char* name) noexcept;
void count_bytes(std::int64_t bytes) noexcept;
void end_call() noexcept;

// Profiles as they travel between ranks. That of a rank without --profile is empty.
std::string take_profile();
std::string merge_profiles(const std::string& lower, const std::string& higher);
void print_profile(const std::string& profile);

}  // namespace tessera::observation
