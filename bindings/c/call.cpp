#include "bindings/c/call.hpp"

#include <cstdlib>
#include <utility>

#include "core/base/error.hpp"
#include "core/os/messages.hpp"
#include "engine/check/check.hpp"
#include "engine/messaging/stall.hpp"
#include "engine/objects/error/error_handler.hpp"
#include "frameworks/hook/hook.hpp"
#include "instance/thread_level.hpp"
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

check::ThreadRules rules_for_threads() {
  // A session may allow more than MPI_Init did, and callbacks may run on the progress thread.
  if (!world::was_initialized() || world::was_finalized() || concurrency.sessions_with_threads > 0 ||
      concurrency.has_progress_thread)
    return {MPI_THREAD_MULTIPLE, "", true};
  return {world::thread_level(), name_of_thread_level(world::thread_level()), world::in_main_thread()};
}

}  // namespace

Call::Call(const char* name, LockSet locks, Anytime, const void* return_address) {
  if (thread_->held() != 0) {
    mode_ = nested;
    return;
  }
  mode_ &= ~CallMode::checked;
  if (mode_ != CallMode::plain) {
    mode_ = begin(thread_, mode_, name, return_address);
  } else {
    library_lock::acquire(*thread_, locks);
  }
  thread_->call = name;
}

unsigned Call::begin(CallingThread* thread, unsigned mode, const char* name, const void* return_address) {
  if ((mode & CallMode::observed) != 0 && !hook::begin_call(name, return_address))
    mode &= ~CallMode::observed;
  library_lock::acquire(*thread);
  if ((mode & CallMode::closed) == 0) {
    if ((mode & CallMode::checked) != 0) check::begin_call(name, return_address, rules_for_threads());
    return mode;
  }
  require_heap();
  // The handlers are needed before the first instance, and this spares the library a static constructor.
  define_predefined_error_handlers();
  return mode & ~CallMode::checked;
}

unsigned Call::begin_with_buffers(CallingThread* thread, LockSet locks, const char* name,
                                  const void* return_address) {
  unsigned mode = call_mode.load(std::memory_order_relaxed);
  if (mode != CallMode::plain) {
    mode = begin(thread, mode, name, return_address);
  } else {
    library_lock::acquire(*thread, locks);
  }
  return (mode & CallMode::closed) == 0 && look_for_devices() ? mode | CallMode::devices : mode;
}

void Call::end(CallingThread* thread, unsigned mode) {
  if (mode == nested) return;
  if ((mode & CallMode::checked) != 0) check::end_call();
  library_lock::release(*thread);
  if ((mode & CallMode::observed) != 0) {
    hook::end_call();
    // With no instance open, this may be the last call before an _exit.
    if ((call_mode & CallMode::closed) != 0) hook::flush();
  }
  if ((mode & CallMode::counted) != 0) tool::deliver_events();
}

void Call::reject_closed() {
  if (world::was_finalized()) fail(MPI_ERR_OTHER, "called after MPI_Finalize");
  fail(MPI_ERR_OTHER, "called before MPI_Init, and with no session open");
}

}  // namespace tessera
