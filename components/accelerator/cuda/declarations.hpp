// The part of CUDA's driver API that Tessera uses, so that building needs no toolkit. A test compares it with
// cuda.h. The names with _v2 are the current ones; those without have older conventions.
#pragma once

#include <cstddef>

namespace tessera::cuda {

using Result = int;
using Device = int;
using Address = unsigned long long;
using Context = struct OpaqueContext*;
using Stream = struct OpaqueStream*;
using Event = struct OpaqueEvent*;

namespace result {
constexpr Result success = 0;
constexpr Result invalid_value = 1;
constexpr Result not_initialized = 3;
constexpr Result deinitialized = 4;
constexpr Result stub_library = 34;
constexpr Result no_device = 100;
constexpr Result invalid_context = 201;
constexpr Result not_ready = 600;
constexpr Result not_registered = 713;
}  // namespace result

namespace attribute {
constexpr int context = 1;
constexpr int memory_type = 2;
constexpr int buffer_id = 7;
constexpr int is_managed = 8;
constexpr int device_ordinal = 9;
constexpr int is_legacy_ipc_capable = 10;
constexpr int range_start = 11;
constexpr int range_size = 12;
}  // namespace attribute

namespace memory_type {
constexpr int host = 1;
constexpr int device = 2;
constexpr int unified = 4;
}  // namespace memory_type

constexpr unsigned stream_non_blocking = 1;
constexpr unsigned event_disable_timing = 2;
constexpr unsigned register_portable = 1;
constexpr unsigned ipc_lazy_enable_peer_access = 1;
constexpr int capture_mode_relaxed = 2;

struct IpcHandle {
  char bytes[64];
};

// CUDA_MEMCPY2D
struct Copy2D {
  struct Side {
    std::size_t x = 0;
    std::size_t y = 0;
    int memory_type = 0;
    const void* host = nullptr;
    Address device = 0;
    void* array = nullptr;
    std::size_t pitch = 0;
  };

  Side from;
  Side to;
  std::size_t width;
  std::size_t height;
};

}  // namespace tessera::cuda

// clang-format off
// Applies a macro to the name and the parameters of each function. All return a Result.
#define TESSERA_CUDA_FUNCTIONS(apply)                             \
  apply(cuCtxGetCurrent, Context*)                                \
  apply(cuCtxGetId, Context, unsigned long long*)                 \
  apply(cuCtxPopCurrent_v2, Context*)                             \
  apply(cuCtxPushCurrent_v2, Context)                             \
  apply(cuDeviceGet, Device*, int)                                \
  apply(cuDevicePrimaryCtxGetState, Device, unsigned*, int*)      \
  apply(cuDevicePrimaryCtxRelease_v2, Device)                     \
  apply(cuDevicePrimaryCtxRetain, Context*, Device)               \
  apply(cuEventCreate, Event*, unsigned)                          \
  apply(cuEventQuery, Event)                                      \
  apply(cuEventRecord, Event, Stream)                             \
  apply(cuGetErrorName, Result, const char**)                     \
  apply(cuGetErrorString, Result, const char**)                   \
  apply(cuIpcCloseMemHandle, Address)                             \
  apply(cuIpcGetMemHandle, IpcHandle*, Address)                   \
  apply(cuIpcOpenMemHandle_v2, Address*, IpcHandle, unsigned)     \
  apply(cuMemAlloc_v2, Address*, std::size_t)                     \
  apply(cuMemHostRegister_v2, void*, std::size_t, unsigned)       \
  apply(cuMemHostUnregister, void*)                               \
  apply(cuMemcpy2DAsync_v2, const Copy2D*, Stream)                \
  apply(cuMemcpyAsync, Address, Address, std::size_t, Stream)     \
  apply(cuPointerGetAttributes, unsigned, int*, void**, Address)  \
  apply(cuStreamCreate, Stream*, unsigned)                        \
  apply(cuStreamSynchronize, Stream)                              \
  apply(cuThreadExchangeStreamCaptureMode, int*)
// clang-format on
