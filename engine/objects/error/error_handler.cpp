#include "engine/objects/error/error_handler.hpp"

#include "core/base/error.hpp"
#include "core/report/initial_errhandler.hpp"
#include "core/sync/lock.hpp"

namespace tessera {

const ErrorHandler& ErrorHandler::checked_for(Owner owner) const {
  constexpr const char* owners[] = {"any object", "communicators", "sessions", "files", "windows"};
  if (owner_ != Owner::any && owner_ != owner)
    fail(MPI_ERR_ERRHANDLER, "errhandler was made for {}", owners[static_cast<int>(owner_)]);
  return *this;
}

int ErrorHandler::call_user(void* handle, int code) const {
  const Ref<const ErrorHandler> alive{*this};
  const Unlocked unlocked;
  function_.call(function_.context, handle, &code);
  return code;
}

void define_predefined_error_handlers() {
  using Action = ErrorHandler::Action;
  if (find_object<ErrorHandler>(MPI_ERRORS_RETURN) != nullptr) return;
  Predefined<ErrorHandler>::define(MPI_ERRORS_ARE_FATAL, make<ErrorHandler>(Action::end_job));
  Predefined<ErrorHandler>::define(MPI_ERRORS_ABORT, make<ErrorHandler>(Action::end_job));
  Predefined<ErrorHandler>::define(MPI_ERRORS_RETURN, make<ErrorHandler>(Action::return_code));
}

const ErrorHandler& initial_error_handler() {
  const InitialErrhandler chosen = initial_errhandler();
  if (chosen == InitialErrhandler::errors_are_fatal) return fatal_error_handler();
  return *find_object<ErrorHandler>(chosen == InitialErrhandler::errors_abort ? MPI_ERRORS_ABORT
                                                                              : MPI_ERRORS_RETURN);
}

}  // namespace tessera
