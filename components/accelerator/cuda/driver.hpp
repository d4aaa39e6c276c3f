// The functions of the libcuda.so.1 that the program has loaded.
#pragma once

#include <cstdint>
#include <stdexcept>

#include "declarations.hpp"

namespace tessera::cuda {

// It names the call and the driver's reason.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn]] void fail(const char* call, Result result);
[[noreturn]] void fail_for_lack_of(const char* call);

template <class... Parameters>
struct Function {
  // Throws unless it succeeds.
  void operator()(Parameters... arguments) const { require(attempt(arguments...)); }

  Result attempt(Parameters... arguments) const {
    if (address == nullptr) fail_for_lack_of(name);
    return reinterpret_cast<Result (*)(Parameters...)>(address)(arguments...);
  }

  void require(Result outcome) const {
    if (outcome != result::success) fail(name, outcome);
  }

  const char* name;
  void* address = nullptr;  // Null if this driver is too old.
};

// NOLINTBEGIN(bugprone-macro-parentheses,readability-identifier-naming): these are the driver's names.
#define TESSERA_DECLARE(name, ...) inline constinit Function<__VA_ARGS__> name{#name};
TESSERA_CUDA_FUNCTIONS(TESSERA_DECLARE)
#undef TESSERA_DECLARE
// NOLINTEND(bugprone-macro-parentheses,readability-identifier-naming)

// Looks the functions up, and returns false if the program has not loaded the driver.
bool find_driver();

inline Address address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

// NOLINTNEXTLINE(performance-no-int-to-ptr): the driver has pointers as integers.
inline std::byte* pointer_to(Address address) { return reinterpret_cast<std::byte*>(address); }

// While the program captures a graph, the driver refuses some calls of any thread, and drops the capture.
// Tessera's stream is never part of one, so its calls are safe.
class OutsideCapture {
 public:
  OutsideCapture() { cuThreadExchangeStreamCaptureMode(&mode_); }
  // NOLINTNEXTLINE(bugprone-exception-escape): the constructor has found the function.
  ~OutsideCapture() { cuThreadExchangeStreamCaptureMode.attempt(&mode_); }
  OutsideCapture(const OutsideCapture&) = delete;
  OutsideCapture& operator=(const OutsideCapture&) = delete;

 private:
  int mode_ = capture_mode_relaxed;
};

// Makes a context current for a while. Threads of the library have none, and the program's may have another.
class InContext {
 public:
  explicit InContext(Context context);
  ~InContext();
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;

 private:
  bool has_pushed_ = false;
};

}  // namespace tessera::cuda
