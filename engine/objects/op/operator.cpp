#include "engine/objects/op/operator.hpp"

#include <limits>

#include "core/base/error.hpp"

namespace tessera {
namespace {

template <class Integer>
UserFunction adapt(void (*function)(void*, void*, Integer*, MPI_Datatype*)) {
  const auto call = [](void* context, void* in, void* inout, Count count, MPI_Datatype datatype) {
    auto length = static_cast<Integer>(count);
    reinterpret_cast<decltype(function)>(context)(in, inout, &length, &datatype);
  };
  return {call, reinterpret_cast<void*>(function), std::numeric_limits<Integer>::max()};
}

void define(MPI_Op handle, const char* name, Operation operation, Operator::FamilySet families) {
  Predefined<Operator>::define(handle, make<Operator>(operation, name, families));
}

}  // namespace

UserFunction c_user_function(MPI_User_function* function) { return adapt(function); }
UserFunction c_user_function(MPI_User_function_c* function) { return adapt(function); }

Operator::Operator(Operation operation, const char* name, FamilySet families)
    : tessera_operator{.commutative = families != 0, .predefined = 1},
      families_{families},
      operation_{operation},
      name_{name} {
  const InstructionSet instructions = best_instruction_set();
  for (std::size_t place = 0; place < kernels_.size(); ++place)
    kernels_[place] = find_kernel(operation, static_cast<Representation>(place), instructions);
}

Operator::Operator(UserFunction function, bool commutes)
    : tessera_operator{.commutative = commutes, .predefined = 0},
      families_{~FamilySet{}},
      operation_{Operation::user},
      name_{"a user's operator"},
      user_function_{function} {}

void define_predefined_operators() {
  if (find_object<Operator>(MPI_NO_OP) != nullptr) return;
  constexpr auto integers = Operator::set_of(Family::integer);
  constexpr auto ordered = integers | Operator::set_of(Family::real);
  constexpr auto numbers = ordered | Operator::set_of(Family::complex);
  constexpr auto bits = integers | Operator::set_of(Family::byte);
  constexpr auto truths = integers | Operator::set_of(Family::logical);
  constexpr auto pairs = Operator::set_of(Family::pair);

  using enum Operation;
  define(MPI_SUM, "MPI_SUM", sum, numbers);
  define(MPI_PROD, "MPI_PROD", product, numbers);
  define(MPI_MIN, "MPI_MIN", minimum, ordered);
  define(MPI_MAX, "MPI_MAX", maximum, ordered);
  define(MPI_BAND, "MPI_BAND", bit_and, bits);
  define(MPI_BOR, "MPI_BOR", bit_or, bits);
  define(MPI_BXOR, "MPI_BXOR", bit_xor, bits);
  define(MPI_LAND, "MPI_LAND", logical_and, truths);
  define(MPI_LOR, "MPI_LOR", logical_or, truths);
  define(MPI_LXOR, "MPI_LXOR", logical_xor, truths);
  define(MPI_MINLOC, "MPI_MINLOC", minimum_location, pairs);
  define(MPI_MAXLOC, "MPI_MAXLOC", maximum_location, pairs);
  define(MPI_REPLACE, "MPI_REPLACE", replace, 0);
  define(MPI_NO_OP, "MPI_NO_OP", no_op, 0);
}

void check_unusual_pairing(const Operator& op, const Datatype& type) {
  if (op.operation() == Operation::replace || op.operation() == Operation::no_op)
    fail(MPI_ERR_OP, "op is {}, which only one-sided accumulation may use", op.name());
  if (type.size == 0) return;
  if (type.element() == nullptr) {
    fail(MPI_ERR_OP,
         "op is {}, but datatype ({}) mixes basic types; make an operator for it with MPI_Op_create",
         op.name(), type.describe());
  }
  fail(MPI_ERR_OP, "op is {}, which is not defined for {}", op.name(), type.describe());
}

}  // namespace tessera
