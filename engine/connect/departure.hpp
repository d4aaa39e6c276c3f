#pragma once

namespace tessera {

// Frees what is kept for the processes of other jobs that no group needs any more. One that has been talked
// to is kept until it has exited: it may meet this process again, and would go on where the two left off.
void forget_departed();

}  // namespace tessera
