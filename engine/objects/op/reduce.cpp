// The reductions that are more than one call of a kernel.
#include <algorithm>

#include "core/sync/lock.hpp"
#include "engine/objects/datatype/room.hpp"
#include "engine/objects/op/operator.hpp"

namespace tessera {
namespace {

struct Operands {
  const void* left;
  const void* right;
  void* result;

  Operands displaced_by(Count bytes) const {
    return {displaced(left, bytes), displaced(right, bytes), displaced(result, bytes)};
  }
};

void copy_items(const void* from, void* to, Count count, const Datatype& type) {
  if (from != to) copy({const_cast<void*>(from), count, &type}, {to, count, &type});
}

// Room for some items, aligned as those at `model` are. Unlike the SDK's Scratch, a few items stay on the
// stack.
class AlignedRoom {
 public:
  AlignedRoom(const void* model, Count count, const Datatype& type) {
    const Room room{count, type};
    if (room.bytes() > std::ssize(small_)) large_.reset(new std::byte[room.bytes()]);
    base_ = room.base_in(large_ ? large_.get() : small_.data(), model);
  }

  std::byte* base() const { return base_; }

 private:
  std::array<std::byte, 1024> small_;
  std::unique_ptr<std::byte[]> large_;
  std::byte* base_;
};

void call_user(const UserFunction& function, const void* in, void* inout, Count count, const Datatype& type) {
  MPI_Datatype handle = handle_of(type);
  const Unlocked unlocked;
  for (Count done = 0; done < count;) {
    const Count piece = std::min(count - done, function.largest_count);
    function.call(function.context, displaced(in, done * type.extent), displaced(inout, done * type.extent),
                  piece, handle);
    done += piece;
  }
}

// A user's function overwrites its right operand. Swapping the operands of a commutative one could change the
// bits of the result, so a result that replaces the left operand goes through scratch memory.
void reduce_by_user(const UserFunction& function, Operands operands, Count count, const Datatype& type) {
  if (operands.result != operands.left) {
    copy_items(operands.right, operands.result, count, type);
    return call_user(function, operands.left, operands.result, count, type);
  }
  const AlignedRoom room{operands.right, count, type};
  copy_items(operands.right, room.base(), count, type);
  call_user(function, operands.left, room.base(), count, type);
  copy_items(room.base(), operands.result, count, type);
}

void locate_in_unnamed_pairs(Operation operation, Operands operands, Count count, const Datatype& pair) {
  const Representation value = pair.blocks().type(0).representation();
  const Representation index = pair.blocks().type(1).representation();
  const Count index_place = pair.blocks().byte_displacement(1);
  for (Count item = 0; item < count; ++item) {
    const std::byte* left = displaced(operands.left, item * pair.extent);
    const std::byte* right = displaced(operands.right, item * pair.extent);
    const bool smaller = is_less(value, right, left);
    const bool tie = !smaller && !is_less(value, left, right);
    const bool right_wins = tie ? is_less(index, right + index_place, left + index_place)
                                : smaller == (operation == Operation::minimum_location);
    copy_items(right_wins ? right : left, displaced(operands.result, item * pair.extent), 1, pair);
  }
}

void reduce_arrays(const Operator& op, Operands operands, Count count, const Datatype& type) {
  const Kernel kernel = op.kernel(type.representation());
  if (kernel == nullptr) check_applies(op, type);
  for_each_array(Buffer{nullptr, count, &type}, [&](const Buffer& array) {
    const Operands here = operands.displaced_by(reinterpret_cast<Count>(array.base));
    if (kernel == nullptr) return locate_in_unnamed_pairs(op.operation(), here, array.count, *array.type);
    kernel(static_cast<const std::byte*>(here.left), static_cast<const std::byte*>(here.right),
           static_cast<std::byte*>(here.result), array.count);
  });
}

}  // namespace

void reduce_generally(const Operator& op, const void* left, const void* right, void* result, Count count,
                      const Datatype& type) {
  if (count == 0 || type.size == 0) return;
  switch (op.operation()) {
    case Operation::user: {
      // Another thread, or the function itself, may free the operator and the datatype while it runs.
      const Ref<const Operator> kept_operator{op};
      const Ref<const Datatype> kept_type{type};
      return reduce_by_user(op.user_function(), {left, right, result}, count, type);
    }
    case Operation::replace:
      return copy_items(left, result, count, type);
    case Operation::no_op:
      return copy_items(right, result, count, type);
    default:
      return reduce_arrays(op, {left, right, result}, count, type);
  }
}

}  // namespace tessera
