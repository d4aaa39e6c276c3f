// Typed memory, for collective algorithms.
#pragma once

#include <tessera/data.h>

#include <algorithm>
#include <cstdint>
#include <tessera/coll/memory.hpp>
#include <tessera/component.hpp>
#include <tessera/shm/cache_lines.hpp>

namespace tessera::plugin {

using Count = std::int64_t;

// Thrown to abort a collective with an error class.
struct Failure {
  int error_class;
};

inline void require(int result) {
  if (result != MPI_SUCCESS) [[unlikely]]
    throw Failure{result};
}

struct Buffer : tessera_buffer {
  Buffer(const tessera_buffer& buffer) : tessera_buffer{buffer} {}
  Buffer(const void* start, Count items, const tessera_datatype* of, const tessera_memory* in = nullptr)
      : tessera_buffer{const_cast<void*>(start), items, of, in} {}

  static Buffer of_bytes(const void* start, Count bytes) {
    return {start, bytes, services().data->byte_type()};
  }
  static Buffer nothing() { return of_bytes(nullptr, 0); }

  Count bytes() const { return count * type->size; }
  bool is_contiguous() const { return type->contiguous != 0; }
  std::byte* data() const { return displaced(type->true_lower_bound); }  // Of a contiguous buffer.

  Buffer items(Count first, Count how_many) const {
    return {displaced(first * type->extent), how_many, type, memory};
  }

  // For a buffer that is the first of several equal blocks.
  Buffer block(Count index) const { return blocks(index, 1); }
  Buffer blocks(Count first, Count how_many) const { return items(first * count, how_many * count); }

  // Pack or unpack `length` bytes of the packed form, from `offset` on.
  void pack(Count offset, Count length, void* packed) const {
    if (!is_contiguous()) return services().data->pack(this, offset, length, packed);
    copy_bytes(static_cast<std::byte*>(packed), data() + offset, static_cast<std::size_t>(length));
  }

  void unpack(Count offset, Count length, const void* packed) const {
    if (!is_contiguous()) return services().data->unpack(packed, offset, length, this);
    copy_bytes(data() + offset, static_cast<const std::byte*>(packed), static_cast<std::size_t>(length));
  }

 private:
  // As integers, since the base may be MPI_BOTTOM.
  std::byte* displaced(Count distance) const {
    return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(base) +
                                        static_cast<std::uintptr_t>(distance));
  }
};

// Does nothing if the two are the same, as with MPI_IN_PLACE.
inline void copy(const Buffer& from, const Buffer& to) {
  if (from.base != to.base || from.type != to.type) require(services().data->copy(&from, &to));
}

// result = left op right, item by item. `result` may be either of the others.
inline void combine(const tessera_operator* op, const Buffer& left, const Buffer& right,
                    const Buffer& result) {
  require(services().data->reduce(op, left.base, right.base, result.base, result.count, result.type));
}

// Temporary memory in the shape of some items of a type.
class Scratch : public Buffer {
 public:
  Scratch(Count items, const tessera_datatype* of) : Buffer{nullptr, items, of} {
    if (bytes() == 0) return;
    const Count reach = (items - 1) * of->extent;  // Negative if the extent is.
    // A user's operator may assign whole structures, with the padding before or after their members.
    const Count padding = std::max<Count>(of->extent - of->true_extent, 0);
    const Count lowest = of->true_lower_bound + std::min<Count>(reach, 0) - padding;
    // The items keep the alignment that they have in the user's memory.
    const Count skew = lowest & (Count{alignof(std::max_align_t)} - 1);
    allocated_ = static_cast<std::size_t>(skew + of->true_extent + std::max(reach, -reach) + 2 * padding);
    memory_ = Recycler::allocate(allocated_);
    base = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(memory_) +
                                   static_cast<std::uintptr_t>(skew - lowest));
  }

  explicit Scratch(const Buffer& like) : Scratch{like.count, like.type} {}
  explicit Scratch(Count length) : Scratch{length, services().data->byte_type()} {}

  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  ~Scratch() {
    if (memory_ != nullptr) Recycler::deallocate(memory_, allocated_);
  }

 private:
  void* memory_ = nullptr;
  std::size_t allocated_ = 0;
};

}  // namespace tessera::plugin
