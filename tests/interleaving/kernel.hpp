// Linux's ways to order and to sleep, in terms of the memory model.
#pragma once

#include <cstdint>

namespace tessera::interleaving::kernel {

// Full fences are ordered with each other.
void full_fence();

// membarrier makes a full fence happen in every other thread, at some point of the kernel's choosing. That
// orders only what the compiler has kept in order, so a thread counts as reached at its compiler fences.
void compiler_fence();
void membarrier();

// Only a wake ends this: after a time-out the product would just sleep again.
void futex_wait(std::uint32_t* word, std::uint32_t expected);
void futex_wake(std::uint32_t* word);

// A datagram socket, which any address may name.
void send_datagram(void* socket);
void await_datagram(void* socket);
void drain_datagrams(void* socket);

void lock(void* mutex);
void unlock(void* mutex);

}  // namespace tessera::interleaving::kernel
