#include "bindings/c/device_adapters.hpp"

#include <tessera/extensions.h>

#include <algorithm>

#include "bindings/c/call.hpp"
#include "bindings/c/private_api.hpp"
#include "engine/objects/datatype/external32.hpp"
#include "engine/objects/datatype/host_copy.hpp"
#include "engine/objects/error/error_codes.hpp"
#include "info/memory_kinds.hpp"

namespace tessera {
namespace {

Buffer element_at(const void* address, const rma::Destination& to) {
  return {const_cast<void*>(address), address != nullptr ? 1 : 0, &to.type};
}

}  // namespace

Count pack_external32(const Buffer& from, const Buffer& external) {
  const HostCopy result{external};
  pack_external32(LoadedCopy{from}.buffer(), result.buffer().data());
  result.store();
  return external.bytes();
}

Count unpack_external32(const Buffer& to, const Buffer& external) {
  const HostCopy result{to};
  unpack_external32(result.buffer(), LoadedCopy{external}.buffer().data());
  result.store();
  return external.bytes();
}

void reduce_locally(const Operator& op, const Buffer& in, const Buffer& inout) {
  const Datatype& type = in.type->original();
  check_applies(op, type);
  if (in.base == inout.base && in.bytes() > 0)
    fail(MPI_ERR_BUFFER, "inbuf and inoutbuf are both {}, but must be apart", in.base);
  if (!in.is_on_device() && !inout.is_on_device())
    return reduce(op, in.base, inout.base, inout.base, in.count, type);
  const LoadedCopy result{inout};
  reduce_locally(op, LoadedCopy{in}.buffer(), result.buffer());
  result.store();
}

void fetch_and_operate(Placements& placements, const void* origin, void* result, const rma::Destination& to,
                       const Operator& op) {
  const Buffer operand = placements.of(element_at(origin, to));
  const Buffer fetched = placements.of(element_at(result, to));
  if (!placements.any_on_device()) return rma::fetch_and_operate(origin, result, to, op);
  rma::accumulate(operand, &fetched, to, op);
}

void compare_and_swap(Placements& placements, const void* origin, const void* expected, void* result,
                      const rma::Destination& to) {
  const LoadedCopy replacement{placements.of(element_at(origin, to))};
  const LoadedCopy comparand{placements.of(element_at(expected, to))};
  rma::compare_and_swap(replacement.buffer().base, comparand.buffer().base,
                        placements.of(element_at(result, to)), to);
}

int has_accelerator(const char* name) noexcept try {
  const Call call{"MPIX_GPU_query_support", all_locks, Call::anytime, __builtin_return_address(0)};
  return std::ranges::count(usable_accelerators(), name) > 0 ? 1 : 0;
} catch (const std::exception&) {
  return 0;  // MPI_Init reports a bad list of components.
}

int has_accelerator(int kind_of_gpu) {
  if (kind_of_gpu == MPIX_GPU_SUPPORT_CUDA) return has_accelerator("cuda");
  if (kind_of_gpu == MPIX_GPU_SUPPORT_HIP) return has_accelerator("rocm");
  if (kind_of_gpu == MPIX_GPU_SUPPORT_ZE) return has_accelerator("level_zero");
  fail(MPI_ERR_ARG, "gpu_type is {}, but must be MPIX_GPU_SUPPORT_CUDA, _HIP or _ZE", kind_of_gpu);
}

}  // namespace tessera

using namespace tessera;

bool MPIX_Tessera_is_on_device(const void* address) {
  if ((call_mode & CallMode::closed) != 0) return false;
  // No Call, since tools are not to see this one.
  library_lock::acquire(this_thread(), no_lock);
  bool is_on_device = true;  // If the driver fails, the copy reports that.
  error_class_of([&] { is_on_device = look_for_devices() && accelerator::memory_at(address); });
  library_lock::release();
  return is_on_device;
}

int MPIX_Tessera_copy_rows(std::span<const SectionRows> all, char* packed, bool packs) {
  try {
    DeviceMover mover{packs ? Direction::pack : Direction::unpack};
    for (const SectionRows& rows : all) {
      mover.add({reinterpret_cast<std::byte*>(rows.start), rows.width, rows.count, rows.pitch},
                reinterpret_cast<std::byte*>(packed));
      packed += rows.count * rows.width;
    }
    mover.finish();
    return MPI_SUCCESS;
  } catch (...) {
    constexpr const char* name = "a copy of an array section";
    const Call call{name, all_locks, Call::anytime, __builtin_return_address(0)};
    return raise_caught(name);
  }
}
