// Collectives by messages, with algorithms chosen by bytes and ranks from <tessera/algorithms/rules.hpp>.
#include <tessera/algorithms/tuner.hpp>

namespace tessera::tuned {
namespace {

using namespace plugin;

// The runtime makes a rule of each that is set, so the other components obey them too.
struct Forcing {
  enum class Choice { automatic };

  Forcing(tessera_coll_operation operation, const char* name, const char* help) noexcept
      : parameter{name,
                  Choice::automatic,
                  help,
                  {.choices = operation_names[operation].algorithms, .steering = true}} {}

  Param<Choice> parameter;
};

const Forcing forcings[] = {
    {TESSERA_BARRIER, "barrier_algorithm", "Algorithm of MPI_Barrier"},
    {TESSERA_BCAST, "bcast_algorithm", "Algorithm of MPI_Bcast"},
    {TESSERA_GATHER, "gather_algorithm", "Algorithm of MPI_Gather"},
    {TESSERA_SCATTER, "scatter_algorithm", "Algorithm of MPI_Scatter"},
    {TESSERA_ALLGATHER, "allgather_algorithm",
     "Algorithm of MPI_Allgather; recursive_doubling applies only if the ranks number a power of two"},
    {TESSERA_ALLGATHERV, "allgatherv_algorithm",
     "Algorithm of MPI_Allgatherv; recursive_doubling applies only if the ranks number a power of two"},
    {TESSERA_ALLTOALL, "alltoall_algorithm", "Algorithm of MPI_Alltoall"},
    {TESSERA_ALLTOALLV, "alltoallv_algorithm", "Algorithm of MPI_Alltoallv and MPI_Alltoallw"},
    {TESSERA_REDUCE, "reduce_algorithm",
     "Algorithm of MPI_Reduce, where it keeps the order that coll_reproducible needs"},
    {TESSERA_ALLREDUCE, "allreduce_algorithm",
     "Algorithm of MPI_Allreduce, where it keeps the order that the operator and coll_reproducible need"},
    {TESSERA_REDUCE_SCATTER_BLOCK, "reduce_scatter_block_algorithm",
     "Algorithm of MPI_Reduce_scatter_block, where it keeps the order that the operator and "
     "coll_reproducible need"},
    {TESSERA_REDUCE_SCATTER, "reduce_scatter_algorithm",
     "Algorithm of MPI_Reduce_scatter, where it keeps the order that the operator and coll_reproducible "
     "need"},
};

constexpr tessera_coll table = coll_table<Tuner>(TESSERA_COLL_CONCURRENT);

}  // namespace
}  // namespace tessera::tuned

TESSERA_COMPONENT(.framework = "coll", .interface_version = TESSERA_COLL_VERSION, .name = "tuned",
                  .description = "Collectives by messages, with algorithms chosen by bytes and ranks",
                  .priority = 30, .interface = &tessera::tuned::table)
