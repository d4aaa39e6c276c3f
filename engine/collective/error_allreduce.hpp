// An allreduce of errors, by which ranks fail together or not at all. Every collective call on a file begins
// with one, so a rank whose arguments are bad can take part without knowing what the others mean to do.
#pragma once

#include <array>
#include <optional>

#include "engine/collective/collective.hpp"
#include "engine/objects/error/error_codes.hpp"

namespace tessera {

using Failure = std::optional<Error>;

template <class Function>
Failure failure_of(Function function) {
  try {
    function();
    return {};
  } catch (...) {
    return caught_error();
  }
}

// Numbers that each rank contributes. The result has the maximum of each.
using Figures = std::array<Count, 4>;

// For finding out whether all ranks have the same one or two values.
inline Figures to_compare(Count first, Count second = 0) { return {first, ~first, second, ~second}; }
inline bool were_same(const Figures& greatest) { return greatest == to_compare(greatest[0], greatest[2]); }

// For collectives that progress starts inside any MPI call: --check must not give them that call's name.
Ref<Request> start_round(Collective&& collective);

class ErrorAllreduce {
 public:
  ErrorAllreduce(Communicator& communicator, Failure own, const Figures& figures);
  ErrorAllreduce(const ErrorAllreduce&) = delete;
  ErrorAllreduce& operator=(const ErrorAllreduce&) = delete;

  Activity::Step advance();

  // Once it is done: throws this rank's failure, or else that of the lowest rank that had one.
  const Figures& result() const;

 private:
  struct Contribution {
    Count failed_rank_key;  // Greater for lower ranks, and 0 for none.
    Figures figures;
  };

  struct Reason {
    int error_class;
    char text[MPI_MAX_ERROR_STRING];
  };

  Rank failed_rank() const { return communicator_.size - static_cast<Rank>(maximum_.failed_rank_key); }

  Communicator& communicator_;
  Failure own_;
  Contribution own_contribution_;
  Contribution maximum_{};
  std::optional<Reason> reason_;
  Ref<Request> round_;
};

// A blocking ErrorAllreduce.
Figures agree(Communicator& communicator, Failure own, const Figures& figures = {});

template <class Plain>
Buffer buffer_of(const Plain& data) {
  return Buffer::of_bytes(&data, sizeof data);
}

template <class Plain>
void take_from_first_rank(Communicator& communicator, Plain& data) {
  run(broadcast_of(communicator, buffer_of(data), 0));
}

}  // namespace tessera
