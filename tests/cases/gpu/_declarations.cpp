// It compiles only if Tessera's declarations agree with cuda.h.
#if __has_include(<cuda.h>)
#include <cuda.h>

#include <cstddef>
#include <type_traits>

#include "components/accelerator/cuda/declarations.hpp"

namespace tessera::cuda {

// Ours for each of the header's types.
template <class Theirs>
struct Twin : std::conditional<std::is_enum_v<Theirs>, int, Theirs> {
  static_assert(!std::is_enum_v<Theirs> || sizeof(Theirs) == sizeof(int));
};
template <class Theirs>
struct Twin<Theirs*> : std::type_identity<typename Twin<Theirs>::type*> {};
template <class... Parameters>
struct Twin<CUresult(Parameters...)> : std::type_identity<Result(typename Twin<Parameters>::type...)> {};
template <>
struct Twin<void*> : std::type_identity<void*> {};
template <>
struct Twin<CUcontext> : std::type_identity<Context> {};
template <>
struct Twin<CUstream> : std::type_identity<Stream> {};
template <>
struct Twin<CUevent> : std::type_identity<Event> {};
template <>
struct Twin<CUipcMemHandle> : std::type_identity<IpcHandle> {};
template <>
struct Twin<const CUDA_MEMCPY2D> : std::type_identity<const Copy2D> {};

// If the header had a newer version of a function, its macro of that name would lead there.
#define SPELT(name) #name
#define COMPARE(name, ...)                                                          \
  static_assert(std::is_same_v<Twin<decltype(::name)>::type, Result(__VA_ARGS__)>); \
  static_assert(sizeof SPELT(name) == sizeof #name);
TESSERA_CUDA_FUNCTIONS(COMPARE)

static_assert(sizeof(CUresult) == sizeof(Result) && sizeof(CUipcMemHandle) == sizeof(IpcHandle));
static_assert(sizeof(CUDA_MEMCPY2D) == sizeof(Copy2D));

#define SAME_PLACE(theirs, ours) static_assert(offsetof(CUDA_MEMCPY2D, theirs) == offsetof(Copy2D, ours))
SAME_PLACE(srcXInBytes, from.x);
SAME_PLACE(srcY, from.y);
SAME_PLACE(srcMemoryType, from.memory_type);
SAME_PLACE(srcHost, from.host);
SAME_PLACE(srcDevice, from.device);
SAME_PLACE(srcPitch, from.pitch);
SAME_PLACE(dstXInBytes, to.x);
SAME_PLACE(dstY, to.y);
SAME_PLACE(dstMemoryType, to.memory_type);
SAME_PLACE(dstHost, to.host);
SAME_PLACE(dstDevice, to.device);
SAME_PLACE(dstPitch, to.pitch);
SAME_PLACE(WidthInBytes, width);
SAME_PLACE(Height, height);

static_assert(result::success == CUDA_SUCCESS);
static_assert(result::invalid_value == CUDA_ERROR_INVALID_VALUE);
static_assert(result::not_initialized == CUDA_ERROR_NOT_INITIALIZED);
static_assert(result::deinitialized == CUDA_ERROR_DEINITIALIZED);
static_assert(result::stub_library == CUDA_ERROR_STUB_LIBRARY);
static_assert(result::no_device == CUDA_ERROR_NO_DEVICE);
static_assert(result::invalid_context == CUDA_ERROR_INVALID_CONTEXT);
static_assert(result::not_ready == CUDA_ERROR_NOT_READY);
static_assert(result::not_registered == CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
static_assert(capture_mode_relaxed == CU_STREAM_CAPTURE_MODE_RELAXED);
static_assert(attribute::context == CU_POINTER_ATTRIBUTE_CONTEXT);
static_assert(attribute::memory_type == CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
static_assert(attribute::buffer_id == CU_POINTER_ATTRIBUTE_BUFFER_ID);
static_assert(attribute::is_managed == CU_POINTER_ATTRIBUTE_IS_MANAGED);
static_assert(attribute::device_ordinal == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
static_assert(attribute::is_legacy_ipc_capable == CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE);
static_assert(attribute::range_start == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR);
static_assert(attribute::range_size == CU_POINTER_ATTRIBUTE_RANGE_SIZE);
static_assert(memory_type::host == CU_MEMORYTYPE_HOST);
static_assert(memory_type::device == CU_MEMORYTYPE_DEVICE);
static_assert(memory_type::unified == CU_MEMORYTYPE_UNIFIED);
static_assert(stream_non_blocking == CU_STREAM_NON_BLOCKING);
static_assert(event_disable_timing == CU_EVENT_DISABLE_TIMING);
static_assert(register_portable == CU_MEMHOSTREGISTER_PORTABLE);
static_assert(ipc_lazy_enable_peer_access == CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);

}  // namespace tessera::cuda
#endif
