#pragma once

#include <mpi.h>

#include <cstdint>
#include <vector>

#include "random.hpp"

namespace generator {

// A communicator with its model. Processes are named by their ranks in MPI_COMM_WORLD.
struct Communicator {
  MPI_Comm handle = MPI_COMM_NULL;
  std::uint64_t name = 0;  // The same on all its ranks.
  int me = 0;
  std::vector<int> local;
  std::vector<int> remote;  // Empty in an intracommunicator.

  bool exists() const { return handle != MPI_COMM_NULL; }
  bool is_inter() const { return !remote.empty(); }

  // The processes to which a call's rank arguments refer.
  const std::vector<int>& peers() const { return is_inter() ? remote : local; }
  int peer_count() const { return static_cast<int>(peers().size()); }
  int rank() const;
  int rank_of_peer(int process) const;
  bool is_peer(int process) const { return rank_of_peer(process) < peer_count(); }

  // These choose alike in both groups of an intercommunicator.
  int random_member(Random& shared) const;
  int random_peer_of(Random& shared, int process) const;
};

Communicator world();

// Collective over `parent`. The result does not exist on ranks that are left out.
Communicator derive(const Communicator& parent, Dice& dice);

}  // namespace generator
