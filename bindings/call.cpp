#include "bindings/call.hpp"

#include "core/error.hpp"
#include "engine/error/error_handler.hpp"
#include "instance/observation/observation.hpp"
#include "instance/world.hpp"

namespace tessera {

void Call::begin(unsigned mode, const char* name) {
  if ((mode & CallMode::observed) != 0) observation::begin_call(name);
  if ((mode & CallMode::locked) != 0) library_lock::acquire();
  // They are needed before the first instance, and this spares the library a static constructor.
  if ((mode & CallMode::closed) != 0) define_predefined_error_handlers();
}

void Call::leave(unsigned mode) {
  if ((mode & CallMode::locked) != 0) library_lock::release();
  if ((mode & CallMode::observed) != 0) observation::end_call();
}

void Call::count_bytes(std::int64_t bytes) { observation::count_bytes(bytes); }

void Call::reject_closed() {
  if (world::was_finalized()) fail(MPI_ERR_OTHER, "called after MPI_Finalize");
  fail(MPI_ERR_OTHER, "called before MPI_Init, and with no session open");
}

}  // namespace tessera
