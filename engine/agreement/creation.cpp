#include "engine/agreement/creation.hpp"

#include <tessera/extensions.h>

#include "engine/agreement/agreement.hpp"
#include "engine/collective/collective.hpp"

namespace tessera {
namespace {

void run_revocably(const Communicator* parent, Communicator& made, const std::function<void()>& rounds) {
  if (parent != nullptr && parent->is_revoked) throw_if_failed(*parent);
  if (parent != nullptr) made.revoked_with = parent->context(Traffic::user);
  rounds();
  made.revoked_with = {};
  if (made.is_revoked) throw_if_failed(made);
}

// Whether some member might outlive another's death. All give the same answer, though only some of their jobs
// may tolerate faults.
bool may_lose_members(Communicator& communicator) {
  return communicator.worker().failures.are_tolerated() || communicator.everyone().group().has_remote_jobs();
}

[[noreturn]] void fail_for_death() {
  fail(MPIX_ERR_PROC_FAILED, "a process that took part in this call has died, or has left it with an error");
}

}  // namespace

void raise_errors_on(const Communicator* parent, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (parent != nullptr && parent->is_revoked) throw_if_failed(*parent);
    throw Error{error.error_class(), error.what()};
  }
}

void Creation::run(Communicator& made, const std::function<void()>& rounds) const {
  try {
    raise_errors_on(parent, [&] {
      run_revocably(parent, made, rounds);
      if (is_all_or_none && may_lose_members(made) && !commit(made)) fail_for_death();
    });
  } catch (const Error&) {
    // Other errors are the outcome of an ErrorAllreduce, and so the same everywhere.
    if (!made.has_failure) throw;
    if (is_all_or_none) {
      revoke_through_neighbours(made);
      abandon_agreements(made);
    }
    if (!made.worker().failures.are_tolerated() || (parent != nullptr && parent->is_revoked)) throw;
    fail_for_death();  // If `made` was revoked, that was by a process which had learnt of the death sooner.
  }
}

void barrier_of_survivors(Communicator& communicator) {
  if (may_lose_members(communicator)) return agree_to_leave(communicator);
  run(Collective{TESSERA_BARRIER, communicator.everyone()});
}

}  // namespace tessera
