// The one lock of the library. It is taken only where threads may call at the same time.
#pragma once

namespace tessera {

// The MPI function that the running thread is in, for messages. It belongs to the lock's holder.
inline constinit const char* current_call = "";

namespace library_lock {

void acquire();

// Also wakes sleeping threads, since the holder may have finished what they wait for.
void release();

// Whether the calling thread holds the lock.
bool held();

// Lets any thread that waits for the lock have it once. Does nothing unless the caller holds it.
void give_way();

}  // namespace library_lock

// Gives up the lock, if this thread holds it, for a user's callback or a sleep.
class Unlocked {
 public:
  Unlocked();
  ~Unlocked();
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;

 private:
  const char* call_;
  bool was_held_;
};

}  // namespace tessera
