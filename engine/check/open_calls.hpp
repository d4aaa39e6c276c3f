// What the checks gather about a call between its beginning and its end.
#pragma once

#include "engine/check/uses.hpp"

namespace tessera::check {

struct OpenCall {
  const CallingThread* thread = nullptr;
  Caller* caller = nullptr;
  bool is_checked_in_full = false;  // If not, its buffers are not followed and its send is not held.
  bool has_failed = false;
  const void* room = nullptr;            // The buffer in which it receives a message.
  std::vector<NamedBuffer> buffers{};    // Of a call that makes a persistent request, which uses none yet.
  std::function<void()> before_start{};  // Runs before each start of that request.
  Uses uses{};                           // They end with the call, unless an ending takes them.
  // The requests that it may complete: where the program keeps each handle, and the handle.
  std::vector<std::pair<const MPI_Request*, MPI_Request>> requests{};
  std::vector<std::function<void(OpenCall&)>> endings{};  // They run in order at its end.
};

// Counts the calls that may order this rank's later accesses after another rank's earlier ones.
inline constinit std::uint64_t synchronising_calls = 0;

// The open calls of all threads. A thread's innermost call comes last among its own.
std::span<const std::unique_ptr<OpenCall>> open_calls();
OpenCall* find_open_call();
inline OpenCall& open_call() { return *find_open_call(); }

void add_open_call(Caller& caller);
void remove_open_call(OpenCall& call);

}  // namespace tessera::check
