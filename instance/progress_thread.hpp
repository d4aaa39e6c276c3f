// The thread of mpi_async_progress, which drives progress while the program computes. Call with the lock.
#pragma once

namespace tessera::progress_thread {

// Does nothing if the thread runs already.
void start_if_wanted();

// Gives up the lock until the thread has ended.
void stop();

}  // namespace tessera::progress_thread
