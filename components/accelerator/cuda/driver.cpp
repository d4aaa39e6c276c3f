#include "driver.hpp"

#include <dlfcn.h>

#include <string>

namespace tessera::cuda {
namespace {

std::string text_of(const Function<Result, const char**>& function, Result outcome) {
  const char* text = nullptr;
  if (function.address != nullptr) function.attempt(outcome, &text);
  return text != nullptr ? text : "";
}

}  // namespace

void fail(const char* call, Result result) {
  const std::string name = text_of(cuGetErrorName, result);
  const std::string reason = text_of(cuGetErrorString, result);
  throw Failure{std::string{call} + " failed with " +
                (name.empty() ? "error " + std::to_string(result) : name) +
                (reason.empty() ? "" : " (" + reason + ")")};
}

void fail_for_lack_of(const char* call) {
  throw Failure{std::string{"libcuda.so.1 lacks "} + call + "; install a driver for CUDA 11 or later"};
}

// The handle is kept, so the driver stays even if the program closes it.
bool find_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return false;
#define TESSERA_FIND(function, ...) (function).address = dlsym(library, (function).name);
  TESSERA_CUDA_FUNCTIONS(TESSERA_FIND)
#undef TESSERA_FIND
  return true;
}

InContext::InContext(Context context) {
  Context current = nullptr;
  cuCtxGetCurrent(&current);
  if (current == context) return;
  cuCtxPushCurrent_v2(context);
  has_pushed_ = true;
}

InContext::~InContext() {
  Context popped = nullptr;
  // NOLINTNEXTLINE(bugprone-exception-escape): a driver that can push can pop.
  if (has_pushed_) cuCtxPopCurrent_v2.attempt(&popped);
}

}  // namespace tessera::cuda
