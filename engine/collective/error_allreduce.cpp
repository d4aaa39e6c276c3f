#include "engine/collective/error_allreduce.hpp"

#include "engine/messaging/progress.hpp"

namespace tessera {

Ref<Request> start_round(Collective&& collective) {
  collective.name = "a collective call on a file or window";
  return start_nonblocking(std::move(collective));
}

ErrorAllreduce::ErrorAllreduce(Communicator& communicator, Failure own, const Figures& figures)
    : communicator_{communicator},
      own_{std::move(own)},
      own_contribution_{own_ ? communicator.size - communicator.rank : 0, figures} {
  constexpr Count numbers = sizeof(Contribution) / sizeof(Count);
  const Datatype& number = predefined_datatype(MPI_INT64_T);
  Collective greatest{TESSERA_ALLREDUCE, communicator};
  greatest.set_send({&own_contribution_, numbers, &number});
  greatest.set_receive({&maximum_, numbers, &number});
  greatest.set_operator(predefined_operator(MPI_MAX));
  round_ = start_round(std::move(greatest));
}

Step ErrorAllreduce::advance() {
  if (!round_->is_complete()) return Step::waiting;
  complete(*round_);
  if (maximum_.failed_rank_key == 0 || reason_) return Step::done;
  reason_ = Reason{};
  if (own_) {
    reason_->error_class = own_->error_class();
    std::string_view{own_->what()}.copy(reason_->text, sizeof reason_->text - 1);
  }
  round_ = start_round(broadcast_of(communicator_, buffer_of(*reason_), failed_rank()));
  return Step::advanced;
}

const Figures& ErrorAllreduce::result() const {
  if (own_) throw Error{*own_};
  if (reason_) fail(reason_->error_class, "rank {} failed: {}", failed_rank(), reason_->text);
  return maximum_.figures;
}

Figures agree(Communicator& communicator, Failure own, const Figures& figures) {
  ErrorAllreduce allreduce{communicator, std::move(own), figures};
  wait_stepping([&] { return allreduce.advance(); }, [&] { return "on " + communicator.describe(); });
  return allreduce.result();
}

}  // namespace tessera
