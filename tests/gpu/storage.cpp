#include "storage.hpp"

#include <dlfcn.h>

#include <algorithm>

namespace gpu {

void* find_function(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr) throw std::runtime_error{"there is no libcuda.so.1"};
  return dlsym(driver, name);
}

void use_device(int number) {
  int count = 0;
  int device = 0;
  void* context = nullptr;
  cuda("cuInit", 0U);
  cuda("cuDeviceGetCount", &count);
  cuda("cuDeviceGet", &device, number % count);
  cuda("cuDevicePrimaryCtxRetain", &context, device);
  cuda("cuCtxSetCurrent", context);
}

Storage::Storage(Kind kind, std::size_t bytes) : kind_{kind}, bytes_{bytes} {
  constexpr unsigned attach_global = 1;
  bytes = std::max<std::size_t>(bytes, 1);
  std::byte* start = nullptr;
  if (kind == Kind::host) {
    memory_ = {new std::byte[bytes], std::default_delete<std::byte[]>{}};
    return;
  }
  if (kind == Kind::pinned) cuda("cuMemHostAlloc", &start, bytes, 0U);
  if (kind == Kind::device) cuda("cuMemAlloc_v2", &start, bytes);
  if (kind == Kind::managed) cuda("cuMemAllocManaged", &start, bytes, attach_global);
  if (kind == Kind::pooled) cuda("cuMemAllocAsync", &start, bytes, static_cast<void*>(nullptr));
  cuda("cuCtxSynchronize");
  memory_ = {start,
             [kind](std::byte* own) { cuda(kind == Kind::pinned ? "cuMemFreeHost" : "cuMemFree_v2", own); }};
}

void Storage::write(std::span<const std::byte> bytes, std::size_t offset) const {
  if (kind_ == Kind::host || bytes.empty()) {
    std::ranges::copy(bytes, data() + offset);
    return;
  }
  cuda("cuMemcpy", data() + offset, bytes.data(), bytes.size());
  cuda("cuCtxSynchronize");
}

void Storage::read_into(std::span<std::byte> bytes, std::size_t offset) const {
  if (kind_ == Kind::host || bytes.empty()) {
    std::copy_n(data() + offset, bytes.size(), bytes.data());
    return;
  }
  cuda("cuMemcpy", bytes.data(), data() + offset, bytes.size());
}

}  // namespace gpu
