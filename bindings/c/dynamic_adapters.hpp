// Checks of the arguments of the calls that spawn and connect.
#pragma once

#include "engine/dynamic/connection.hpp"
#include "info/info.hpp"

namespace tessera {

PortRequest checked_port_request(const char* port_name, MPI_Info info);

// As MPI_Comm_spawn_multiple takes them. They mean nothing except on the root.
struct SpawnArguments {
  int count;
  const char* const* commands;
  char** const* argument_lists;
  const int* process_counts;
  const MPI_Info* infos;
};

Ref<Communicator> spawn(Communicator& parent, Rank root, const SpawnArguments& arguments, int* error_codes);

// MPI_Comm_join has no communicator among its arguments, and threads may join at the same time.
Ref<Communicator> communicator_for_joining();

}  // namespace tessera
