// Runs a small concurrent program again and again, until it has made every choice in every way.
//
// Threads are fibers, and each runs until it blocks. The choices are not about who runs next but about what
// each load sees (memory.hpp), which reaches every behaviour in far fewer runs.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace tessera::interleaving {

inline constexpr int most_threads = 4;

struct Thread {
  int process;
  std::function<void()> body;
};

// A fault put in on purpose: one process's operations of one kind lose their effect on order, or are skipped.
struct Weakening {
  enum Kind { nothing, release, acquire, fence, compiler_fence, membarrier, futex_wake, send_wakeup };
  Kind kind = nothing;
  int process = 0;
};

struct Program {
  std::vector<Thread> prelude;  // These run once, one after the other, and must not wait.
  std::vector<Thread> threads;
  Weakening weakening{};
};

struct Verdict {
  std::string fault;             // Empty if no execution had one.
  std::string history;           // Of the execution that had it.
  std::uint64_t executions = 0;  // Those that ran to their end.
};

Verdict explore(const Program& program);

inline constexpr const char* sleeps_for_ever = "a thread sleeps for ever";

// The rest is for the program's threads. One that is ended here runs no destructors.

bool is_exploring();  // False in the prelude.
int current_thread();
int thread_count();
bool is_weakened(Weakening::Kind kind);

// Returns each number below `options` in some execution.
int choose(int options);

bool others_can_run();
// An execution is dropped if it ends with a thread that blocked `by_choice`: another one covers it.
void block(const void* awaited, bool by_choice);
void unblock(const void* awaited);

[[noreturn]] void report(const char* fault);
[[noreturn]] void drop_execution();

}  // namespace tessera::interleaving
