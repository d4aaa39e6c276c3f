// How a process that sleeps on descriptors is woken by another on its host: by a datagram to an abstract Unix
// socket, which needs no file and no passing of descriptors.
#pragma once

#include <tessera/launch.h>

namespace tessera {

// Opens this process's socket, which is never closed, and writes its name into the record.
int open_wake_socket(tessera_rank_record& own);
void drain_wakeups(int wake_socket);

void send_wakeup(const tessera_rank_record& sleeper);

}  // namespace tessera
