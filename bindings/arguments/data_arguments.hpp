// Checks of the arguments that describe typed memory.
#pragma once

#include "bindings/arguments/arguments.hpp"
#include "engine/objects/datatype/buffer.hpp"

namespace tessera {

[[noreturn, gnu::cold]] void reject_uncommitted(const char* name, const Datatype& type);
[[noreturn, gnu::cold]] void reject_oversized(const char* name, Count count, const Datatype& type);
[[gnu::cold]] void check_special_address(const char* name, const void* pointer, Count count,
                                         const Datatype& type, Count displacement = 0);
[[gnu::cold]] const Datatype& check_special_datatype(const char* name, MPI_Datatype handle, Count count);

inline const Datatype& checked_committed_datatype(const char* name, MPI_Datatype handle) {
  const Datatype& type = checked_object<Datatype>(name, handle);
  if (!type.is_committed()) reject_uncommitted(name, type);
  return type;
}

// Programs often pass a null datatype with a count of 0.
inline const Datatype& checked_datatype_of(const char* name, MPI_Datatype handle, Count count) {
  const Datatype* type = find_object<Datatype>(handle);
  if (type != nullptr && type->is_committed()) [[likely]]
    return *type;
  return check_special_datatype(name, handle, count);
}

// `count` is not negative. MPI_IN_PLACE is refused, so a call that allows it looks for it first.
inline Buffer checked_buffer(const char* name, const void* pointer, Count count, const Datatype& type) {
  if (reinterpret_cast<std::uintptr_t>(pointer) <= reinterpret_cast<std::uintptr_t>(MPI_IN_PLACE))
      [[unlikely]]
    check_special_address(name, pointer, count, type);
  if (Count bytes = 0; __builtin_mul_overflow(count, type.size, &bytes)) reject_oversized(name, count, type);
  return {const_cast<void*>(pointer), count, &type};
}

// The items of all partitions together.
inline Buffer checked_partitions(const char* name, const void* pointer, int partitions, Count count,
                                 const Datatype& type) {
  Count items = 0;
  if (__builtin_mul_overflow(count, partitions, &items)) reject_oversized(name, count, type);
  return checked_buffer(name, pointer, items, type);
}

}  // namespace tessera
