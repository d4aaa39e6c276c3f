// Threads of one process that use the product's core/sync/biased_locks.cpp.
#pragma once

#include "core/sync/biased_locks.hpp"

namespace tessera::interleaving::locking {

// Makes two locks, each of which guards one number, and biases both to thread 0.
void start();

// Takes those locks as an entry point does, and changes their numbers.
void call(int thread, LockSet set);

// The same, but it begins with `set` and then takes all locks.
void call_and_widen(int thread, LockSet set);

}  // namespace tessera::interleaving::locking
