#include "engine/ulfm/creation.hpp"

#include <tessera/extensions.h>

#include "engine/ulfm/agreement.hpp"
#include "engine/ulfm/recovery.hpp"
#include "engine/ulfm/revocation.hpp"
#include "engine/ulfm/trouble.hpp"
#include "runtime/failures.hpp"

namespace tessera::fault {
namespace {

void run_revocably(const Communicator* parent, Communicator& made, const std::function<void()>& rounds) {
  if (parent != nullptr && parent->is_revoked) refuse_if_troubled(*parent);
  if (parent != nullptr) made.revoked_with = parent->context(Traffic::user);
  rounds();
  made.revoked_with = {};
  if (made.is_revoked) refuse_if_troubled(made);
}

[[noreturn]] void fail_for_death() {
  fail(MPIX_ERR_PROC_FAILED, "a process that took part in this call has died or given up");
}

}  // namespace

void raise_errors_on(const Communicator* parent, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (parent != nullptr && parent->is_revoked) refuse_if_troubled(*parent);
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
    // Other errors are the outcome of a vote, and so the same everywhere.
    if (!made.is_troubled) throw;
    if (is_all_or_none) {
      revoke_through_neighbours(made);
      abandon_agreements(made);
    }
    if (!runtime::tolerates_faults() || (parent != nullptr && parent->is_revoked)) throw;
    fail_for_death();  // If `made` was revoked, that was by a process which had learnt of the death sooner.
  }
}

}  // namespace tessera::fault
