#include "bindings/c/call.hpp"

#include <cstdlib>
#include <utility>

#include "core/base/error.hpp"
#include "core/os/messages.hpp"
#include "engine/objects/error/error_handler.hpp"
#include "frameworks/hook/hook.hpp"
#include "instance/tool/events.hpp"
#include "instance/world.hpp"
#include "runtime/job.hpp"

namespace tessera {
namespace {

// Without a heap from the start, the C++ runtime has no reserve for exceptions, and would abort at the first.
void require_heap() {
  static constinit bool checked = false;
  if (std::exchange(checked, true)) return;
  constexpr std::size_t enough_to_fail_well = 16384;
  void* volatile sample = std::malloc(enough_to_fail_well);
  if (sample == nullptr) {
    write_to_stderr("tessera: there is no memory to start with; raise the limits \"ulimit -v\" and \"-d\"\n");
    runtime::abort(MPI_ERR_NO_MEM);
  }
  std::free(sample);
}

}  // namespace

Call::Call(const char* name, LockSet locks, Anytime) {
  if (thread_->held() != 0) {
    mode_ = nested;
    return;
  }
  if (mode_ != CallMode::plain) {
    begin(thread_, mode_, name);
  } else {
    library_lock::acquire(*thread_, locks);
  }
  thread_->call = name;
}

void Call::begin(CallingThread* thread, unsigned mode, const char* name) {
  if ((mode & CallMode::observed) != 0) hook::begin_call(name);
  library_lock::acquire(*thread);
  if ((mode & CallMode::closed) == 0) return;
  require_heap();
  // The handlers are needed before the first instance, and this spares the library a static constructor.
  define_predefined_error_handlers();
}

void Call::end(CallingThread* thread, unsigned mode) {
  if (mode == nested) return;
  library_lock::release(*thread);
  if ((mode & CallMode::observed) != 0) {
    hook::end_call();
    // With no instance open, this may be the last call before an _exit.
    if ((call_mode & CallMode::closed) != 0) hook::flush();
  }
  if ((mode & CallMode::counted) != 0) tool::deliver_events();
}

void Call::count_bytes(std::int64_t bytes) { hook::count_bytes(bytes); }

void Call::reject_closed() {
  if (world::was_finalized()) fail(MPI_ERR_OTHER, "called after MPI_Finalize");
  fail(MPI_ERR_OTHER, "called before MPI_Init, and with no session open");
}

}  // namespace tessera
