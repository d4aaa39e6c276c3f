// Waiting for the user's requests, testing, cancelling and freeing them.
#pragma once

#include <span>

#include "engine/messaging/progress.hpp"

namespace tessera {

enum class WaitMode { wait, test };

// Whether completed requests are freed or made inactive, or only looked at as by MPI_Request_get_status.
enum class Effect { retire, inspect };

// The handles are valid or null. `statuses` may be MPI_STATUSES_IGNORE. A false result means "not yet".
bool complete_one(MPI_Request& handle, MPI_Status* status, WaitMode mode, Effect effect);
bool complete_any(std::span<MPI_Request> handles, int& index, MPI_Status* status, WaitMode mode,
                  Effect effect);
bool complete_all(std::span<MPI_Request> handles, MPI_Status* statuses, WaitMode mode, Effect effect);
// Sets `completed` to the number of completed requests, or to MPI_UNDEFINED if none is active.
void complete_some(std::span<MPI_Request> handles, int* indices, MPI_Status* statuses, WaitMode mode,
                   Effect effect, int& completed);

void cancel(Request& request);

// The user has freed a request, which goes on if it is under way.
void disown(Ref<Request> request);

// Waits for a session's freed but pending sends, whose receivers may need this process's progress.
void finish_disowned(std::uint32_t session);

}  // namespace tessera
