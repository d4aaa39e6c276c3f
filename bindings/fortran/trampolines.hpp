// C gives operators and error handlers no state. So each of a program's procedures that needs an adapter gets
// a C function of its own, which calls the adapter with the procedure and then with its own arguments.
#pragma once

#include "bindings/fortran/procedure.hpp"

namespace tessera::fortran {

// The same pair always gets the same function. When none is left, this says so and gives null.
Procedure trampoline_for(Procedure adapter, Procedure procedure);

template <class Function, class Result, class... Arguments>
Function* bind(Result (*adapter)(Procedure, Arguments...), Procedure procedure) {
  static_assert(sizeof...(Arguments) <= 6, "a trampoline passes on six integers or pointers");
  return reinterpret_cast<Function*>(trampoline_for(reinterpret_cast<Procedure>(adapter), procedure));
}

}  // namespace tessera::fortran
