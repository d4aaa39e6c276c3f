// The hook framework: starts the hooks that were asked for, and tells them of events. Any thread may report
// an event, with or without the library's lock.
#pragma once

#include <tessera/hook.h>

#include <cstdint>
#include <string>

namespace tessera::hook {

// Call it whenever the first instance opens. Throws if a hook is broken or cannot start.
void start(const tessera_services& services, const tessera_hook_services& hook_services);

bool has_any();
bool watches_calls();
bool watches_messages();
bool watches_sessions();

bool check_is_wanted();  // The parameter mpi_check.

// Only if watches_calls(). Calls may nest.
void begin_call(const char* name) noexcept;
void count_bytes(std::int64_t bytes) noexcept;
void end_call() noexcept;
// Reports the call in which the hooks started, which began before anyone watched.
void report_starting_call(const char* name);

// Only if has_any().
void message_sent(const tessera_hook_message& message) noexcept;
void message_arrived(const tessera_hook_message& message) noexcept;
void session_ends(std::uint32_t session, const char* call);
void flush();
void process_ends(bool aborts) noexcept;

// The reports of all hooks, as they travel between ranks. A rank that lacks a hook passes that hook's reports
// on. No report at all is the empty text.
std::string take_reports(int rank);
std::string merge_reports(const std::string& lower, const std::string& higher);
// Prints those that are this rank's to print, and returns the others.
std::string print_reports(const std::string& reports, int rank);

}  // namespace tessera::hook
