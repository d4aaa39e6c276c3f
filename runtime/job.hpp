// The pmi framework: joins the job that this process was started in, and stays in it until the process exits.
#pragma once

#include <tessera/job.h>
#include <tessera/launch.h>
#include <tessera/services.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tessera::runtime {

// Selects a component and joins the job; later calls do nothing. Only under a launcher that gives its ranks
// no memory to share does this wait for the other ranks. Throws an Error that explains why if the job cannot
// be joined. Unless it says otherwise, all below needs this first.
void connect(const tessera_services& services);
bool connected();  // May be called at any time.

int rank();
int size();
int appnum();
int universe_size();
const char* host_name();
std::span<const int> host_ranks();  // In ascending order, which is that of their local ranks.
std::string_view component_name();

// The sets that the launcher has named. The first call asks it.
struct ProcessSet {
  std::string name;
  std::vector<int> ranks;  // Ascending.
};
const std::vector<ProcessSet>& process_sets();

// Tell the launcher whether it would be a failure for this process to exit now.
void mark_running();
void mark_finalized();

// Flushes stdout and stderr, ends the job and exits, never with status 0. May be called at any time.
[[noreturn]] void abort(int code);
// MPI_Abort: the same, but says so where no launcher will.
[[noreturn]] void abort_for_user(int code);
// Has `abort` call this first.
void set_last_words(void (*speak)());

tessera_rank_record& record();

// Whether a launcher reads record() to explain hangs. Only our own does.
bool watched_by_launcher();
// False once the launcher is known to be dead. Costs a system call.
bool launcher_alive();
// For long waits: ends the job if the launcher is dead, or a rank that the launcher may not miss.
void end_if_abandoned();

// The best answer so far to "do this host's ranks outnumber their CPUs?". It improves when the last of them
// has connected, as their own masks are then known. The `oversubscribed` service must give all ranks one
// answer, so its first caller settles it for good: ask this one until the ranks have met.
bool looks_oversubscribed();

// May be called at any time, though the services in it need connect().
const tessera_job_services& job_services();

}  // namespace tessera::runtime
