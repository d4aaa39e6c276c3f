// The world model: one instance, plus MPI_COMM_WORLD and MPI_COMM_SELF.
#pragma once

#include "engine/objects/communicator/communicator.hpp"

namespace tessera::world {

void initialize(int thread_level);
void finalize();

bool was_initialized();
bool was_finalized();

int thread_level();
bool in_main_thread();

// The same handle each time, until the user frees it.
MPI_Comm parent();
void note_freeing(const Communicator& communicator);

}  // namespace tessera::world
