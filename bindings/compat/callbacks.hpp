// Gives Tessera a function that it can call in place of one of the program's.
#pragma once

namespace tessera::compat {

// A function of any of the other MPI's callback types.
using Callback = void (*)();

// Null stays null. Defined in callbacks.cpp for each of the ABI's types of function.
template <class NativeFunction>
NativeFunction* to_native_callback(Callback function);

}  // namespace tessera::compat
