#include "bindings/arguments/p2p_arguments.hpp"

namespace tessera {

void reject_rank(const char* name, Rank rank, const Communicator& communicator, int error_class) {
  library_lock::widen();  // Another thread may be naming the communicator.
  const std::string value = rank == MPI_ANY_SOURCE  ? "-1 (MPI_ANY_SOURCE)"
                            : rank == MPI_PROC_NULL ? "-3 (MPI_PROC_NULL)"
                                                    : std::to_string(rank);
  fail(error_class, "{} is {}, but the {}ranks of {} are 0 to {}", name, value,
       communicator.is_inter() ? "remote " : "", communicator.describe(), communicator.peers().size() - 1);
}

void reject_tag(const char* name, int tag) {
  fail(MPI_ERR_TAG, "{} is {}{}, but must not be negative", name, tag,
       tag == MPI_ANY_TAG ? " (MPI_ANY_TAG)" : "");
}

void reject_request(const char* name, std::size_t index, MPI_Request handle) {
  constexpr auto kind = Request::handles;
  reject_handle(fmt::format("{}[{}]", name, index).c_str(), handle, kind.null, kind.name_of_null, kind.noun,
                kind.error_class);
}

Communicator& checked_intracommunicator(const char* name, MPI_Comm handle) {
  Communicator& communicator = checked_object<Communicator>(name, handle);
  if (communicator.is_inter())
    fail(MPI_ERR_COMM, "{} is an intercommunicator, which this call does not take", name);
  return communicator;
}

Communicator& checked_intercommunicator(const char* name, MPI_Comm handle) {
  Communicator& communicator = checked_object<Communicator>(name, handle);
  if (communicator.is_inter()) return communicator;
  library_lock::widen();  // As in reject_rank.
  fail(MPI_ERR_COMM, "{} is {}, which is no intercommunicator", name, communicator.describe());
}

}  // namespace tessera
