#pragma once

#include <array>

#include "engine/objects/datatype/buffer.hpp"
#include "engine/objects/op/kernel.hpp"

namespace tessera {

// A user's operator. `call` adapts it to one language and width of count: inout[i] = in[i] op inout[i].
struct UserFunction {
  void (*call)(void* context, void* in, void* inout, Count count, MPI_Datatype datatype) = nullptr;
  void* context = nullptr;
  Count largest_count = 0;
};

UserFunction c_user_function(MPI_User_function* function);
UserFunction c_user_function(MPI_User_function_c* function);

class Operator : public tessera_operator, public Object, public DestroyedWithAllLocks {
 public:
  static constexpr bool is_used_by_all_workers = true;
  static constexpr HandleKind<MPI_Op> handles{0x20, 0x3d, MPI_ERR_OP, "operator", "MPI_OP_NULL"};

  using FamilySet = unsigned;
  static constexpr FamilySet set_of(Family family) { return 1U << static_cast<unsigned>(family); }

  Operator(Operation operation, const char* name, FamilySet families);
  Operator(UserFunction function, bool commutes);

  static const Operator& from(const tessera_operator& face) { return static_cast<const Operator&>(face); }

  const char* name() const { return name_; }
  Operation operation() const { return operation_; }
  const UserFunction& user_function() const { return user_function_; }

  // Whether a reduction may use it on that type. MPI_REPLACE and MPI_NO_OP apply to none.
  bool applies_to(const Datatype& type) const { return (families_ & set_of(type.family())) != 0; }

  Kernel kernel(Representation representation) const {
    return kernels_[static_cast<std::size_t>(representation)];
  }

 private:
  FamilySet families_;
  Operation operation_;
  const char* name_;
  UserFunction user_function_;
  std::array<Kernel, representation_count> kernels_{};
};

// Defines the predefined operators, once. They last until the process exits.
void define_predefined_operators();

inline const Operator& predefined_operator(MPI_Op handle) {
  return *Predefined<Operator>::find(reinterpret_cast<std::uintptr_t>(handle));
}

[[gnu::cold]] void check_unusual_pairing(const Operator& op, const Datatype& type);

// Raises MPI_ERR_OP unless a reduction may use `op` on `type`.
inline void check_applies(const Operator& op, const Datatype& type) {
  if (!op.applies_to(type)) [[unlikely]]
    check_unusual_pairing(op, type);
}

void reduce_generally(const Operator& op, const void* left, const void* right, void* result, Count count,
                      const Datatype& type);

// result[i] = left[i] op right[i], where `result` is `left`, `right` or apart from both. MPI_REPLACE gives
// `left` and MPI_NO_OP `right`. A user's operator runs without the lock.
inline void reduce(const Operator& op, const void* left, const void* right, void* result, Count count,
                   const Datatype& type) {
  const Kernel kernel = op.kernel(type.representation());
  if (kernel == nullptr || type.array_length() == 0) [[unlikely]]
    return reduce_generally(op, left, right, result, count, type);
  const Count start = type.true_lower_bound;
  kernel(displaced(left, start), displaced(right, start), displaced(result, start),
         count * type.array_length());
}

}  // namespace tessera
