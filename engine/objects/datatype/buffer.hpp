// Typed memory, and its conversion to and from packed form. Every offset counts packed bytes and may fall
// inside an element; a range must lie within `bytes()`.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <tessera/shm/cache_lines.hpp>

#include "engine/objects/datatype/datatype.hpp"

namespace tessera {

// Adds as integers, since `base` may be MPI_BOTTOM.
inline std::byte* displaced(const void* base, Count bytes) {
  return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(base) +
                                      static_cast<std::uintptr_t>(bytes));
}

// `count` items of a committed type. It holds no reference to the type.
struct Buffer {
  void* base;
  Count count;
  const Datatype* type;

  static Buffer from(const tessera_buffer& buffer) {
    return {buffer.base, buffer.count, &Datatype::from(*buffer.type)};
  }
  static Buffer of_bytes(const void* start, Count bytes) {
    return {const_cast<void*>(start), bytes, &byte_type()};
  }
  operator tessera_buffer() const { return {base, count, type}; }

  Count bytes() const { return count * type->size; }
  bool is_contiguous() const { return type->contiguous != 0; }

  // Such a buffer never counts as contiguous, so only `pack`, `unpack` and `copy` reach its bytes. These then
  // wait for the device, and throw if its driver fails.
  bool is_on_device() const { return !is_contiguous() && type->memory() != nullptr; }
  // With the type that the user has named, which tells where the bytes lie.
  Buffer original() const { return {base, count, &type->original()}; }

  // Where the bytes of a contiguous buffer start.
  std::byte* data() const { return displaced(base, type->true_lower_bound); }
};

void pack_scattered(const Buffer& from, Count offset, std::span<std::byte> packed);
void unpack_scattered(const Buffer& to, Count offset, std::span<const std::byte> packed);

// Fills `packed` with the buffer's bytes from `offset` on.
inline void pack(const Buffer& from, Count offset, std::span<std::byte> packed) {
  if (!from.is_contiguous()) [[unlikely]]
    pack_scattered(from, offset, packed);
  else
    plugin::copy_bytes(packed.data(), from.data() + offset, packed.size());
}

inline void unpack(const Buffer& to, Count offset, std::span<const std::byte> packed) {
  if (!to.is_contiguous()) [[unlikely]]
    unpack_scattered(to, offset, packed);
  else
    plugin::copy_bytes(to.data() + offset, packed.data(), packed.size());
}

// Copies as a message would, and returns the bytes copied: fewer than `from.bytes()` if `to` is too small.
Count copy(const Buffer& from, const Buffer& to);

using RunVisitor = void (*)(void* context, std::byte* address, Count length);
void visit_runs(const Buffer& buffer, Count offset, Count bytes, RunVisitor visit, void* context);

// Calls visit(address, length) for each maximal run of a range, in packed order. It touches no memory, so a
// null base gives displacements.
template <class Visitor>
void for_each_run(const Buffer& buffer, Count offset, Count bytes, Visitor visit) {
  const RunVisitor call = [](void* context, std::byte* address, Count length) {
    (*static_cast<Visitor*>(context))(address, length);
  };
  visit_runs(buffer, offset, bytes, call, &visit);
}

// Calls visit(array) for each part of the buffer that is a C array of one predefined type, in packed order.
template <class Visitor>
void for_each_array(const Buffer& buffer, Visitor&& visit) {
  const Datatype& type = *buffer.type;
  if (buffer.bytes() == 0) return;
  if (type.array_length() != 0) {
    visit(Buffer{buffer.data(), buffer.count * type.array_length(), type.element()});
    return;
  }
  const Blocks& blocks = type.blocks();
  for (Count item = 0; item < buffer.count; ++item) {
    for (Count block = 0; block < blocks.count; ++block) {
      if (blocks.length(block) == 0) continue;
      std::byte* start = displaced(buffer.base, item * type.extent + blocks.byte_displacement(block));
      for_each_array(Buffer{start, blocks.length(block), &blocks.type(block)}, visit);
    }
  }
}

}  // namespace tessera
