// The hook framework: starts the hooks that were asked for, and tells them of events. Any thread may report
// an event, with or without the library's lock.
#pragma once

#include <tessera/hook.h>

#include <cstdint>
#include <string>

namespace tessera::hook {

// Hands the latest interim reports to the launcher.
using Publish = void (*)(std::string_view reports);

// Call it whenever the first instance opens. Throws if a hook is broken or cannot start. `publish` may be
// null.
void start(const tessera_services& services, const tessera_hook_services& hook_services, Publish publish);
// For mpiexec, which merges the interim reports and prints them. It passes the constant below as its rank.
void start_for_interim_reports(const tessera_services& services, const tessera_hook_services& hook_services);
inline constexpr int printer_of_interim_reports = -1;

bool is_running(std::string_view name);
bool has_any();
bool watches_calls();
bool watches_messages();
bool watches_sessions();

bool check_is_wanted();  // The parameter mpi_check.

struct CallDetails {
  std::uint32_t kinds = 0;
  std::int64_t bytes = 0;
  std::string communicator{};
  std::int64_t peer = -1;
  std::int32_t tag = -1;
};

// Only if watches_calls(). Calls may nest. `begin_call` returns false for a poll that sampling skips, and
// `describe_call` and `end_call` must then not follow.
bool begin_call(const char* name, const void* return_address) noexcept;
void describe_call(CallDetails details) noexcept;
void end_call() noexcept;
// Reports the call in which the hooks started, which began before anyone watched.
void report_starting_call(const char* name);

// Only if has_any().
using MessageEvent = decltype(&tessera_hook::message_sent);
void tell_of_message(MessageEvent event, const tessera_hook_message& message) noexcept;
void buffer_named(const tessera_hook_buffer& buffer);
void session_ends(std::uint32_t session, const char* call);

void control(int level);
void flush();
void process_ends(bool aborts) noexcept;

// The reports of all hooks, as they travel between ranks. A rank that lacks a hook passes that hook's reports
// on. No report at all is the empty text.
std::string take_reports(int rank);
std::string merge_reports(const std::string& lower, const std::string& higher);
// Prints those that are this rank's to print, and returns the others.
std::string print_reports(const std::string& reports, int rank);
// Call it once the final reports have been printed, so that mpiexec does not print them again.
void withdraw_interim_reports();

}  // namespace tessera::hook
