#pragma once

#include "core/base/object.hpp"

namespace tessera {

class ErrorHandler : public Object {
 public:
  static constexpr HandleKind<MPI_Errhandler> handles{0x140, 0x143, MPI_ERR_ERRHANDLER, "error handler",
                                                      "MPI_ERRHANDLER_NULL"};

  enum class Action { end_job, return_code, call_user };
  enum class Owner { any, communicator, session, file, window };

  // `call` adapts the user's function to one language and handle type.
  struct UserFunction {
    void (*call)(void* context, void* handle, int* code) = nullptr;
    void* context = nullptr;
  };

  explicit ErrorHandler(Action action) : action_{action} {}
  ErrorHandler(Owner owner, UserFunction function)
      : action_{Action::call_user}, owner_{owner}, function_{function} {}

  Action action() const { return action_; }

  // Raises MPI_ERR_ERRHANDLER if it was made for another kind of object.
  const ErrorHandler& checked_for(Owner owner) const;

  // Runs without the lock. Returns the code as the user's function has left it, for the call to return.
  int call_user(void* handle, int code) const;

 private:
  Action action_;
  Owner owner_ = Owner::any;
  UserFunction function_;
};

template <class Handle>
ErrorHandler::UserFunction c_error_function(void (*function)(Handle*, int*, ...)) {
  const auto call = [](void* context, void* handle, int* code) {
    auto typed = static_cast<Handle>(handle);
    reinterpret_cast<decltype(function)>(context)(&typed, code);
  };
  return {call, reinterpret_cast<void*>(function)};
}

// Defines the predefined handlers, once. They last until the process exits.
void define_predefined_error_handlers();

inline const ErrorHandler& fatal_error_handler() { return *find_object<ErrorHandler>(MPI_ERRORS_ARE_FATAL); }

// The first handler of the predefined communicators, and the handler of errors while those do not exist.
const ErrorHandler& initial_error_handler();

}  // namespace tessera
