// The world model: one instance, plus MPI_COMM_WORLD and MPI_COMM_SELF.
#pragma once

namespace tessera::world {

void initialize(int thread_level);
void finalize();

bool was_initialized();
bool was_finalized();

int thread_level();
bool in_main_thread();

}  // namespace tessera::world
