#pragma once

namespace tessera::fortran {

// A subroutine of the program.
using Procedure = void (*)();

template <class... Arguments>
void call(Procedure procedure, Arguments*... arguments) {
  reinterpret_cast<void (*)(Arguments * ...)>(procedure)(arguments...);
}

// For one whose last argument is ierror.
template <class... Arguments>
int call_for_code(Procedure procedure, Arguments*... arguments) {
  int code = 0;
  call(procedure, arguments..., &code);
  return code;
}

}  // namespace tessera::fortran
