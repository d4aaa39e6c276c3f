#pragma once

namespace tessera {

// Frees what is kept for the processes of remote jobs that no group needs any more. One that has exchanged
// messages with this process is kept until it exits: if it connects again, it expects the old protocol state.
void forget_departed();

}  // namespace tessera
