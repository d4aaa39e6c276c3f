// Starting the driver, its contexts and errors, and the tests' controls.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "driver.hpp"

// NOLINTBEGIN(readability-identifier-naming): these are the driver's names.
namespace tessera::cuda {
namespace {

thread_local std::vector<Context> stack_of_contexts;
thread_local int capture_mode = 0;

template <class Body>
Result on_device(const char* name, Device device, Body body) {
  return call(name, Needs::start, [&] {
    if (device < 0 || device >= std::ssize(driver().contexts)) return result::invalid_device;
    body(driver().contexts[device]);
    return result::success;
  });
}

void deactivate(OpaqueContext& context) {
  drop_all_of(&context);
  context.id = 0;
}

struct Texts {
  const char* name;
  const char* reason;
};

Texts texts_of(Result error) {
  if (error == result::illegal_address) return {"CUDA_ERROR_ILLEGAL_ADDRESS", "an address was not valid"};
  if (error == result::invalid_value) return {"CUDA_ERROR_INVALID_VALUE", "an argument was not valid"};
  return {};
}

}  // namespace

Driver& driver() {
  static Driver& instance = *new Driver;
  return instance;
}

Context current_context() {
  return !stack_of_contexts.empty() && stack_of_contexts.back()->id != 0 ? stack_of_contexts.back() : nullptr;
}

bool is_barred_by_capture() { return driver().is_capturing && capture_mode != capture_mode_relaxed; }

void misused(const char* how) {
  std::fprintf(stderr, "the stand-in for libcuda.so.1: %s\n", how);
  std::abort();
}

STAND_IN cuInit(unsigned) {
  return call(__func__, Needs::nothing, [] { driver().is_started = true; });
}

STAND_IN cuDeviceGetCount(int* count) {
  return call(__func__, Needs::start, [&] { *count = static_cast<int>(std::size(driver().contexts)); });
}

STAND_IN cuDeviceGet(Device* device, int ordinal) {
  return on_device(__func__, ordinal, [&](OpaqueContext&) { *device = ordinal; });
}

STAND_IN cuDevicePrimaryCtxRetain(Context* retained, Device device) {
  return on_device(__func__, device, [&](OpaqueContext& context) {
    if (context.id == 0) context.id = ++driver().ids;
    ++context.references;
    *retained = &context;
  });
}

STAND_IN cuDevicePrimaryCtxRelease_v2(Device device) {
  return on_device(__func__, device, [](OpaqueContext& context) {
    if (--context.references == 0) deactivate(context);
  });
}

STAND_IN cuDevicePrimaryCtxReset_v2(Device device) { return on_device(__func__, device, deactivate); }

STAND_IN cuDevicePrimaryCtxGetState(Device device, unsigned* flags, int* is_active) {
  return on_device(__func__, device, [&](const OpaqueContext& context) {
    *flags = 0;
    *is_active = context.id != 0 ? 1 : 0;
  });
}

STAND_IN cuCtxGetId(Context context, unsigned long long* id) {
  return call(__func__, Needs::start, [&] { *id = context->id; });
}

STAND_IN cuCtxGetCurrent(Context* context) {
  return call(__func__, Needs::start,
              [&] { *context = stack_of_contexts.empty() ? nullptr : stack_of_contexts.back(); });
}

STAND_IN cuCtxSetCurrent(Context context) {
  return call(__func__, Needs::start, [&] {
    if (!stack_of_contexts.empty()) stack_of_contexts.pop_back();
    if (context != nullptr) stack_of_contexts.push_back(context);
  });
}

STAND_IN cuCtxPushCurrent_v2(Context context) {
  return call(__func__, Needs::start, [&] { stack_of_contexts.push_back(context); });
}

STAND_IN cuCtxPopCurrent_v2(Context* context) {
  return call(__func__, Needs::start, [&] {
    if (stack_of_contexts.empty()) return result::invalid_context;
    *context = stack_of_contexts.back();
    stack_of_contexts.pop_back();
    return result::success;
  });
}

STAND_IN cuThreadExchangeStreamCaptureMode(int* mode) {
  return call(__func__, Needs::start, [&] { std::swap(*mode, capture_mode); });
}

STAND_IN cuGetErrorName(Result error, const char** name) {
  *name = texts_of(error).name;
  return *name != nullptr ? result::success : result::invalid_value;
}

STAND_IN cuGetErrorString(Result error, const char** reason) {
  *reason = texts_of(error).reason;
  return *reason != nullptr ? result::success : result::invalid_value;
}

}  // namespace tessera::cuda
// NOLINTEND(readability-identifier-naming)

using tessera::cuda::driver;

void stand_in_fail(const char* function, int skipped, int times) {
  const std::lock_guard guard{driver().mutex};
  driver().functions[function].skipped = skipped;
  driver().functions[function].failures = times;
}

void stand_in_corrupt(const char* function) {
  const std::lock_guard guard{driver().mutex};
  driver().functions[function].is_corrupt = true;
}

void stand_in_capture(bool is_capturing) {
  const std::lock_guard guard{driver().mutex};
  driver().is_capturing = is_capturing;
}

long stand_in_calls(const char* function) {
  const std::lock_guard guard{driver().mutex};
  return driver().functions[function].calls;
}
