#include "bindings/fortran/lengths.hpp"

#include "bindings/fortran/handles.hpp"

namespace tessera::fortran {
namespace {

// An invalid communicator is left for the call itself to report, so that the error names that call.
bool is_object(MPI_Comm comm) { return comm != MPI_Comm{} && comm != MPI_COMM_NULL; }

}  // namespace

Neighbors neighbors_of(int comm) {
  const auto handle = from_integer<MPI_Comm>(comm);
  int topology = MPI_UNDEFINED;
  if (is_object(handle)) PMPI_Topo_test(handle, &topology);

  Neighbors neighbors;
  if (topology == MPI_CART) {
    int dimensions = 0;
    PMPI_Cartdim_get(handle, &dimensions);
    neighbors = {2 * dimensions, 2 * dimensions};
  } else if (topology == MPI_GRAPH) {
    int rank = 0;
    PMPI_Comm_rank(handle, &rank);
    PMPI_Graph_neighbors_count(handle, rank, &neighbors.sources);
    neighbors.destinations = neighbors.sources;
  } else if (topology == MPI_DIST_GRAPH) {
    int weighted = 0;
    PMPI_Dist_graph_neighbors_count(handle, &neighbors.sources, &neighbors.destinations, &weighted);
  }
  return neighbors;
}

int peers_of(int comm) {
  const auto handle = from_integer<MPI_Comm>(comm);
  int is_inter = 0;
  int size = 0;
  if (is_object(handle) && PMPI_Comm_test_inter(handle, &is_inter) == MPI_SUCCESS)
    (is_inter ? PMPI_Comm_remote_size : PMPI_Comm_size)(handle, &size);
  return size;
}

bool is_root(int root, int comm) {
  const auto handle = from_integer<MPI_Comm>(comm);
  int rank = 0;
  return is_object(handle) && PMPI_Comm_rank(handle, &rank) == MPI_SUCCESS && rank == root;
}

}  // namespace tessera::fortran
