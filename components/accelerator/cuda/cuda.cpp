// NVIDIA's GPUs, through the driver API. It works only in contexts that the program has made.
#include <bit>
#include <cstdio>
#include <tessera/component.hpp>

#include "queue.hpp"

namespace tessera::cuda {
namespace {

template <class Work>
const char* failure_of(Work work) noexcept try {
  work();
  return nullptr;
} catch (const std::exception& error) {
  static constinit thread_local char text[256];
  std::snprintf(text, sizeof text, "%s", error.what());
  return text;
}

template <class Work>
const char* failure_on(void* queue, Work work) noexcept {
  return failure_of([&] {
    const InContext in_context{static_cast<Queue*>(queue)->context()};
    const OutsideCapture outside_capture;
    work(*static_cast<Queue*>(queue));
  });
}

// A driver that has not started, or has ended, has no memory.
bool knows_no_memory(Result outcome) {
  return outcome == result::not_initialized || outcome == result::deinitialized ||
         outcome == result::stub_library || outcome == result::no_device ||
         outcome == result::invalid_context;
}

// Every host buffer pays for this, so it asks no more than it must. The call for one attribute is slower.
std::uint32_t kind_at(const void* address) {
  int type = 0;
  int is_managed = 0;
  int attributes[] = {attribute::memory_type, attribute::is_managed};
  void* values[] = {&type, &is_managed};
  const Result outcome =
      cuPointerGetAttributes.attempt(std::size(attributes), attributes, values, address_of(address));
  if (knows_no_memory(outcome)) return 0;
  cuPointerGetAttributes.require(outcome);
  if (is_managed != 0) return TESSERA_MEMORY_MANAGED;
  return type == memory_type::device ? TESSERA_MEMORY_DEVICE : 0;
}

// Memory from pools and from cuMemMap belongs to no context. Retaining the primary context while it is
// inactive would create it.
Context context_on(int ordinal) {
  Device device = 0;
  unsigned flags = 0;
  int is_active = 0;
  Context context = nullptr;
  cuDeviceGet(&device, ordinal);
  cuDevicePrimaryCtxGetState(device, &flags, &is_active);
  if (is_active != 0) {
    cuDevicePrimaryCtxRetain(&context, device);
    cuDevicePrimaryCtxRelease_v2(device);
  } else {
    cuCtxGetCurrent(&context);
  }
  if (context == nullptr)
    throw Failure{"its device has no context; call cudaSetDevice or cuCtxSetCurrent first"};
  return context;
}

void classify(const void* address, tessera_memory& memory) {
  memory.kind = kind_at(address);
  if (memory.kind == 0) return;
  Context context = nullptr;
  int attributes[] = {attribute::context,     attribute::device_ordinal, attribute::buffer_id,
                      attribute::range_start, attribute::range_size,     attribute::is_legacy_ipc_capable};
  void* values[] = {&context, &memory.device, &memory.id, &memory.start, &memory.bytes, &memory.is_shareable};
  cuPointerGetAttributes(std::size(attributes), attributes, values, address_of(address));
  memory.queue = &Queue::of(context != nullptr ? context : context_on(memory.device));
}

const char* share(const tessera_memory* memory, tessera_accelerator_handle* handle) {
  return failure_on(memory->queue, [&](Queue&) {
    IpcHandle own{};
    cuIpcGetMemHandle(&own, address_of(memory->start));
    *handle = std::bit_cast<tessera_accelerator_handle>(own);
  });
}

const char* map(void* queue, const tessera_accelerator_handle* handle, void** start) {
  return failure_on(queue, [&](Queue& own) { *start = own.map(std::bit_cast<IpcHandle>(*handle)); });
}

// A mapping ends with its context. That context must then not be used, and another allocation may have the
// mapping's address by now.
const char* unmap(void* queue, void* start) {
  bool is_open = false;
  const char* failure = failure_of([&] { is_open = static_cast<Queue*>(queue)->forget_mapping(start); });
  return is_open ? failure_on(queue, [&](Queue&) { cuIpcCloseMemHandle(address_of(start)); }) : failure;
}

const char* copy(void* queue, const tessera_accelerator_copy* copy) {
  return failure_on(queue, [&](Queue& own) { own.copy(*copy); });
}

const char* record(void* queue, void** event) {
  return failure_on(queue, [&](Queue& own) { *event = own.record(); });
}

const char* await(void* queue, void* event) {
  return failure_on(queue, [&](Queue& own) { own.await(static_cast<Event>(event)); });
}

// Unlike memory from cuMemHostAlloc, this outlasts the context, and is then merely slower.
const char* pin(void* queue, void* start, std::size_t bytes) {
  return failure_on(queue, [&](Queue&) { cuMemHostRegister_v2(start, bytes, register_portable); });
}

const char* unpin(void* queue, void* start) {
  return failure_on(queue, [&](Queue&) {
    const Result outcome = cuMemHostUnregister.attempt(start);
    if (outcome != result::not_registered) cuMemHostUnregister.require(outcome);
  });
}

constexpr tessera_accelerator table{
    .size = sizeof table,
    .is_loaded = []() -> int { return find_driver(); },
    .classify = [](const void* address,
                   tessera_memory* memory) { return failure_of([&] { classify(address, *memory); }); },
    .copy = copy,
    .record = record,
    .await = await,
    .pin = pin,
    .unpin = unpin,
    .share = share,
    .map = map,
    .unmap = unmap};

}  // namespace
}  // namespace tessera::cuda

TESSERA_COMPONENT(.framework = "accelerator", .interface_version = TESSERA_ACCELERATOR_VERSION,
                  .name = "cuda", .description = "Buffers in the memory of NVIDIA's GPUs", .priority = 50,
                  .interface = &tessera::cuda::table, .needed_when = "library:libcuda.so.1")
