// Collectives by messages, with algorithms chosen by bytes and ranks from <tessera/algorithms/rules.hpp>.
#include <array>
#include <atomic>
#include <tessera/algorithms/tuner.hpp>

namespace tessera::tuned {
namespace {

using namespace plugin;

// The choices are in the order of the operation's enumeration in rules.hpp.
struct Forcing {
  enum class Choice { automatic };

  Forcing(tessera_coll_operation of, const char* name, const char* choices, const char* help) noexcept
      : operation{of}, parameter{name, Choice::automatic, help, {.choices = choices, .steering = true}} {}

  tessera_coll_operation operation;
  Param<Choice> parameter;
};

const Forcing forcings[] = {
    {TESSERA_BARRIER, "barrier_algorithm", "auto,dissemination,direct,knomial", "Algorithm of MPI_Barrier"},
    {TESSERA_BCAST, "bcast_algorithm",
     "auto,linear,binomial,knomial,chain,binary_tree,scatter_allgather,scatter_ring",
     "Algorithm of MPI_Bcast"},
    {TESSERA_GATHER, "gather_algorithm", "auto,linear,binomial", "Algorithm of MPI_Gather"},
    {TESSERA_SCATTER, "scatter_algorithm", "auto,linear,binomial", "Algorithm of MPI_Scatter"},
    {TESSERA_ALLGATHER, "allgather_algorithm", "auto,direct,bruck,recursive_doubling,ring",
     "Algorithm of MPI_Allgather; recursive_doubling applies only if the ranks number a power of two"},
    {TESSERA_ALLGATHERV, "allgatherv_algorithm", "auto,direct,bruck,recursive_doubling,ring",
     "Algorithm of MPI_Allgatherv; recursive_doubling applies only if the ranks number a power of two"},
    {TESSERA_ALLTOALL, "alltoall_algorithm", "auto,linear,pairwise,bruck", "Algorithm of MPI_Alltoall"},
    {TESSERA_ALLTOALLV, "alltoallv_algorithm", "auto,linear,pairwise",
     "Algorithm of MPI_Alltoallv and MPI_Alltoallw"},
    {TESSERA_REDUCE, "reduce_algorithm", "auto,linear,binomial,knomial,pipeline,rabenseifner",
     "Algorithm of MPI_Reduce, where it keeps the order that coll_reproducible needs"},
    {TESSERA_ALLREDUCE, "allreduce_algorithm",
     "auto,recursive_doubling,rabenseifner,ring,direct,split,knomial",
     "Algorithm of MPI_Allreduce, where it keeps the order that the operator and coll_reproducible need"},
    {TESSERA_REDUCE_SCATTER_BLOCK, "reduce_scatter_block_algorithm",
     "auto,direct,recursive_halving,ring,pairwise,knomial",
     "Algorithm of MPI_Reduce_scatter_block, where it keeps the order that the operator and "
     "coll_reproducible need"},
    {TESSERA_REDUCE_SCATTER, "reduce_scatter_algorithm",
     "auto,direct,recursive_halving,ring,pairwise,knomial",
     "Algorithm of MPI_Reduce_scatter, where it keeps the order that the operator and coll_reproducible "
     "need"},
};

int forced_algorithm(Call call) {
  for (const Forcing& forcing : forcings)
    if (forcing.operation == call.operation())
      return static_cast<int>(agreed(call.raw().team, forcing.parameter));
  return 0;
}

class Module {
 public:
  static constexpr std::uint32_t operations = Tuner::operations;

  explicit Module(const tessera_team& team) : tuner_{team} { forced_.fill(not_read); }

  int start(Call call, tessera_coll_task** task) {
    const std::atomic_ref forced{forced_[call.operation()]};  // Duplicates on different workers share it.
    if (forced.load(std::memory_order_relaxed) == not_read) [[unlikely]]
      forced.store(forced_algorithm(call), std::memory_order_relaxed);
    return tuner_.start(call, task, forced.load(std::memory_order_relaxed));
  }

 private:
  static constexpr int not_read = -1;  // Read on first use, since many communicators make only a call or two.

  Tuner tuner_;
  std::array<int, std::bit_width(operations)> forced_;
};

constexpr tessera_coll table = coll_table<Module>(TESSERA_COLL_CONCURRENT);

}  // namespace
}  // namespace tessera::tuned

TESSERA_COMPONENT(.framework = "coll", .interface_version = TESSERA_COLL_VERSION, .name = "tuned",
                  .description = "Collectives by messages, with algorithms chosen by bytes and ranks",
                  .priority = 30, .interface = &tessera::tuned::table)
