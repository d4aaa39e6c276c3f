#include "engine/io/access/collective_access.hpp"

#include <algorithm>
#include <tessera/assert.hpp>

#include "engine/io/access/two_phase.hpp"
#include "engine/p2p/completion.hpp"

namespace tessera::io {
namespace {

class CollectiveAccess {
 public:
  CollectiveAccess(File& file, std::optional<Transfer> transfer, Failure failure = {})
      : file_{file}, turn_{file.turns}, transfer_{std::move(transfer)}, failure_{std::move(failure)} {
    TESSERA_ASSERT(transfer_ || failure_, "a rank takes part without a transfer only to report its failure");
  }

  // Throws at the end, if any rank has failed.
  Step advance() { return (this->*phase_)(); }

  Count bytes() const { return transfer_->stream.bytes_in_memory(moved_); }

 private:
  enum Figure { someone_asks, someone_cannot, file_size };

  Step await_turn() {
    if (!turn_() || file_->background_ended < earlier_in_background_) return Step::waiting;
    Figures figures{};
    if (!failure_) failure_ = failure_of([&] { figures = opening_figures(); });
    allreduce_.emplace(file_->communicator(), failure_, figures);
    return go_on_to(&CollectiveAccess::await_opening_allreduce);
  }

  Figures opening_figures() const {
    const bool can = file_->communicator().size > 1 && !file_->is_atomic && file_->system.is_regular() &&
                     transfer_->view->ascends(transfer_->positions);
    Figures figures{};
    figures[someone_cannot] = can ? 0 : 1;
    if (!can) return figures;
    figures[someone_asks] =
        asks_for_aggregation(footprint(), transfer_->direction, choice(), file_->is_on_one_host());
    if (!transfer_->is_read()) return figures;
    const Unlocked unlocked;
    figures[file_size] = file_->system.size();
    return figures;
  }

  Step await_opening_allreduce() {
    if (const Step step = allreduce_->advance(); step != Step::done) return step;
    const Figures figures = allreduce_->result();
    if (figures[someone_cannot] != 0 || figures[someone_asks] == 0) return move_alone();

    Range& positions = transfer_->positions;
    if (transfer_->is_read()) positions.end = transfer_->view->position_at(figures[file_size], positions);
    const Footprint own = footprint();
    own_offsets_ = own.bytes > 0 ? own.offsets : Range{};
    const bool lacks_memory = failure_of([&] { two_phase_.emplace(*file_, *transfer_); }).has_value();
    allreduce_.emplace(
        file_->communicator(), Failure{},
        Figures{~(own.bytes > 0 ? own.offsets.start : INT64_MAX), own_offsets_.end, lacks_memory});
    const Count most = INT64_MAX / file_->communicator().size;
    sums_ = {std::min(own.bytes, most), std::min(own.runs, most), std::min(own_offsets_.length(), most)};
    summing_ = start_round(sum_of(file_->communicator(), sums_));
    return go_on_to(&CollectiveAccess::await_footprints);
  }

  Step await_footprints() {
    if (!summing_->is_complete()) return Step::waiting;
    if (const Step step = allreduce_->advance(); step != Step::done) return step;
    complete(*summing_);
    const auto [inverted_start, end, someone_lacks_memory, unused] = allreduce_->result();
    if (someone_lacks_memory != 0) return move_alone();
    const auto [bytes, runs, spanned] = sums_;
    const std::optional<Plan> plan = plan_for({{~inverted_start, end}, bytes, runs, spanned},
                                              transfer_->direction, choice(), file_->hints);
    if (!plan) return move_alone();
    two_phase_->begin(*plan, own_offsets_);
    return go_on_to(&CollectiveAccess::move_together);
  }

  Step move_alone() {
    two_phase_.reset();
    return begin_closing_allreduce(failure_of([&] { moved_ = transfer_alone(*file_, *transfer_); }));
  }

  Step move_together() {
    if (const Step step = two_phase_->advance(); step != Step::done) return step;
    moved_ = transfer_->positions.length();
    return begin_closing_allreduce(two_phase_->failure());
  }

  // It also keeps a rank from going on before the aggregators have written its data.
  Step begin_closing_allreduce(const Failure& failure) {
    allreduce_.emplace(file_->communicator(), failure, Figures{});
    return go_on_to(&CollectiveAccess::await_closing_allreduce);
  }

  Step await_closing_allreduce() {
    const Step step = allreduce_->advance();
    if (step == Step::done) allreduce_->result();
    return step;
  }

  Step go_on_to(Step (CollectiveAccess::*phase)()) {
    phase_ = phase;
    return Step::advanced;
  }

  Footprint footprint() const {
    const Range positions = transfer_->positions;
    return {transfer_->view->offsets_of(positions), positions.length(), transfer_->view->runs_in(positions)};
  }

  Choice choice() const {
    return transfer_->is_read() ? file_->hints.aggregate_reads : file_->hints.aggregate_writes;
  }

  Ref<File> file_;
  plugin::Turn turn_;
  Count earlier_in_background_ = file_->background_begun;
  std::optional<Transfer> transfer_;
  Failure failure_;
  Step (CollectiveAccess::*phase_)() = &CollectiveAccess::await_turn;
  std::optional<ErrorAllreduce> allreduce_;
  Range own_offsets_;
  std::array<Count, 3> sums_{};
  Ref<Request> summing_;
  std::optional<TwoPhase> two_phase_;
  Count moved_ = 0;
};

class FileActivity : public Activity {
 public:
  explicit FileActivity(std::unique_ptr<CollectiveAccess> access) : access_{std::move(access)} {}

  Step advance(Request& request) override {
    Step step = Step::done;
    Count bytes = 0;
    const Failure failure = failure_of([&] {
      step = access_->advance();
      if (step == Step::done) bytes = access_->bytes();
    });
    if (!failure && step != Step::done) return step;
    access_.reset();  // Gives the next collective call its turn.
    request.outcome.bytes = bytes;
    if (failure) {
      request.outcome.error = failure->error_class();
      why_failed_ = failure->what();
    }
    return Step::done;
  }

  std::string explain_failure() const override { return why_failed_; }

  std::string describe(const Request& request) const override {
    return "for a collective access " + Activity::describe(request);
  }

 private:
  std::unique_ptr<CollectiveAccess> access_;
  std::string why_failed_;
};

}  // namespace

Count transfer_together(File& file, Transfer transfer) {
  CollectiveAccess access{file, std::move(transfer)};
  wait_stepping([&] { return access.advance(); }, [&] { return "on " + file.communicator().describe(); });
  return access.bytes();
}

Ref<Request> start_transfer_together(File& file, std::optional<Transfer> transfer, const Failure& failure) {
  auto access = std::make_unique<CollectiveAccess>(file, std::move(transfer), failure);
  return start_activity(file.communicator(), std::make_unique<FileActivity>(std::move(access)));
}

void fail_on_all_ranks(File& file, const Error& reason) {
  start_transfer_together(file, {}, reason);
  progress();  // Starts the opening allreduce, unless earlier calls are under way.
}

}  // namespace tessera::io
