// A stand-in for libcuda.so.1 with two devices. It is stricter than the real one:
//
//   The CPU cannot touch its device memory. Copies happen only when they are waited for. A freed address is
//   the next to be used. Memory from cuMemAllocAsync has no context and no IPC, and some pitches are refused.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "components/accelerator/cuda/declarations.hpp"
#include "controls.hpp"

#define STAND_IN extern "C" [[gnu::visibility("default")]] tessera::cuda::Result

namespace tessera::cuda {

namespace result {
constexpr Result out_of_memory = 2;
constexpr Result invalid_device = 101;
constexpr Result already_mapped = 208;
constexpr Result invalid_handle = 400;
constexpr Result illegal_address = 700;
constexpr Result already_registered = 712;
constexpr Result capture_unsupported = 900;
}  // namespace result

struct OpaqueContext {
  Device device = 0;
  int references = 0;
  unsigned long long id = 0;  // 0 while it is not active.
};

struct OpaqueStream {
  unsigned long long context = 0;
  std::deque<std::function<void()>> pending{};
  long done = 0;
};

struct OpaqueEvent {
  unsigned long long context = 0;
  Stream stream = nullptr;
  long position = 0;
  bool was_queried = false;
};

struct Allocation {
  enum class Kind { device, managed, pooled, mapped, pinned };

  Kind kind;
  std::size_t bytes;
  std::byte* backing;
  Context context;
  unsigned long long id;
  std::size_t offset = 0;  // In the file of its process.
  // Of a mapping: whose it is, where it lies there, and how often it has been opened.
  int owner = 0;
  Address at_owner = 0;
  int openings = 0;
};

struct Function {
  long calls = 0;
  int skipped = 0;
  int failures = 0;
  bool is_corrupt = false;
};

struct Driver {
  std::mutex mutex;
  bool is_started = false;
  bool is_capturing = false;
  unsigned long long ids = 0;
  OpaqueContext contexts[2] = {{.device = 0}, {.device = 1}};
  std::deque<OpaqueStream> streams;
  std::deque<OpaqueEvent> events;
  std::map<Address, Allocation> allocations;
  std::map<std::string, Function, std::less<>> functions;
};

Driver& driver();
bool is_barred_by_capture();  // For a call that may wait for the device.
Context current_context();    // Null if the thread has no active one.

// The allocation that holds the address, or null.
std::pair<const Address, Allocation>* allocation_at(Address address);
// Null if the bytes reach beyond an allocation.
std::byte* backing_of(Address address, std::size_t bytes);
void drop_all_of(Context context);

[[noreturn]] void misused(const char* how);

enum class Needs { nothing, start, context };

// Runs a driver function's body: counts the call, checks what it needs, and fails it if a test says so.
template <class Body>
Result call(const char* name, Needs needs, Body body) {
  const std::lock_guard guard{driver().mutex};
  Function& function = driver().functions[name];
  ++function.calls;
  if (needs != Needs::nothing && !driver().is_started) return result::not_initialized;
  if (needs == Needs::context && current_context() == nullptr) return result::invalid_context;
  if (function.failures > 0 && function.skipped-- <= 0) {
    --function.failures;
    return result::illegal_address;
  }
  if constexpr (std::is_void_v<decltype(body())>) {
    body();
    return result::success;
  } else {
    return body();
  }
}

}  // namespace tessera::cuda
