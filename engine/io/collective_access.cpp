#include "engine/io/collective_access.hpp"

#include <algorithm>

#include "engine/io/management.hpp"
#include "engine/io/two_phase.hpp"
#include "engine/p2p/completion.hpp"

namespace tessera::io {
namespace {

class CollectiveAccess {
 public:
  // Without a transfer there must be a failure.
  CollectiveAccess(File& file, std::optional<Transfer> transfer, Failure failure = {})
      : turn_{file}, file_{file}, transfer_{std::move(transfer)}, failure_{std::move(failure)} {}

  // Throws at the end, if any rank has failed.
  Step advance() { return (this->*phase_)(); }

  Count bytes() const { return transfer_->stream.bytes_in_memory(moved_); }

 private:
  enum Figure { someone_asks, someone_cannot, file_size };

  Step await_turn() {
    if (!turn_.has_come()) return Step::waiting;
    Figures figures{};
    if (!failure_) failure_ = failure_of([&] { figures = opening_figures(); });
    vote_.emplace(file_.communicator(), failure_, figures);
    return go_on_to(&CollectiveAccess::await_opening_vote);
  }

  Figures opening_figures() const {
    const bool can = file_.communicator().size > 1 && !file_.is_atomic && file_.system.is_regular() &&
                     transfer_->view->ascends(transfer_->positions);
    Figures figures{};
    figures[someone_cannot] = can ? 0 : 1;
    if (!can) return figures;
    figures[someone_asks] =
        asks_for_aggregation(claim(), transfer_->direction, choice(), file_.is_on_one_host());
    if (transfer_->is_read()) figures[file_size] = size_of(file_);
    return figures;
  }

  Step await_opening_vote() {
    if (const Step step = vote_->advance(); step != Step::done) return step;
    const Figures figures = vote_->result();
    if (figures[someone_cannot] != 0 || figures[someone_asks] == 0) return move_alone();

    Range& positions = transfer_->positions;
    if (transfer_->is_read()) positions.end = transfer_->view->position_at(figures[file_size], positions);
    own_claim_ = claim();
    if (failure_of([&] { two_phase_.emplace(file_, *transfer_); })) own_claim_.runs = short_of_memory;
    claims_.resize(file_.communicator().size);
    gathering_ =
        start_round(allgather_of(file_.communicator(), buffer_of(own_claim_), buffer_of(claims_[0])));
    return go_on_to(&CollectiveAccess::await_claims);
  }

  Step await_claims() {
    if (!gathering_->is_complete()) return Step::waiting;
    complete(*gathering_);
    if (std::ranges::count(claims_, short_of_memory, &Claim::runs) > 0) return move_alone();
    const std::optional<Plan> plan = plan_for(claims_, transfer_->direction, choice(), file_.hints);
    if (!plan) return move_alone();
    two_phase_->begin(*plan, std::move(claims_));
    return go_on_to(&CollectiveAccess::move_together);
  }

  Step move_alone() {
    two_phase_.reset();
    return begin_closing_vote(failure_of([&] { moved_ = transfer_alone(file_, *transfer_); }));
  }

  Step move_together() {
    if (const Step step = two_phase_->advance(); step != Step::done) return step;
    moved_ = transfer_->positions.length();
    return begin_closing_vote(two_phase_->failure());
  }

  // It also keeps a rank from going on before the aggregators have written its data.
  Step begin_closing_vote(const Failure& failure) {
    vote_.emplace(file_.communicator(), failure, Figures{});
    return go_on_to(&CollectiveAccess::await_closing_vote);
  }

  Step await_closing_vote() {
    const Step step = vote_->advance();
    if (step == Step::done) vote_->result();
    return step;
  }

  Step go_on_to(Step (CollectiveAccess::*phase)()) {
    phase_ = phase;
    return Step::advanced;
  }

  Claim claim() const {
    const Range positions = transfer_->positions;
    return {transfer_->view->offsets_of(positions), positions.length(), transfer_->view->runs_in(positions)};
  }

  Choice choice() const {
    return transfer_->is_read() ? file_.hints.aggregate_reads : file_.hints.aggregate_writes;
  }

  static constexpr Count short_of_memory = -1;

  Turn turn_;
  File& file_;
  std::optional<Transfer> transfer_;
  Failure failure_;
  Step (CollectiveAccess::*phase_)() = &CollectiveAccess::await_turn;
  std::optional<ErrorAllreduce> vote_;
  Claim own_claim_;
  std::vector<Claim> claims_;
  Ref<Request> gathering_;
  std::optional<TwoPhase> two_phase_;
  Count moved_ = 0;
};

class FileActivity : public Activity {
 public:
  explicit FileActivity(std::unique_ptr<CollectiveAccess> access = {}) : access_{std::move(access)} {}

  Step advance(Request& request) override {
    Step step = Step::done;
    Count bytes = 0;
    const Failure failure = failure_of([&] {
      step = access_->advance();
      if (step == Step::done) bytes = access_->bytes();
    });
    if (!failure && step != Step::done) return step;
    access_.reset();  // Gives the next one its turn.
    end(request, bytes, failure);
    return Step::done;
  }

  void end(Request& request, Count bytes, const Failure& failure) {
    request.outcome.bytes = bytes;
    if (!failure) return;
    request.outcome.error = failure->error_class();
    why_failed_ = failure->what();
  }

  std::string explain_failure() const override { return why_failed_; }

  std::string describe(const Request& request) const override {
    return "for a collective access " + Activity::describe(request);
  }

 private:
  std::unique_ptr<CollectiveAccess> access_;
  std::string why_failed_;
};

Ref<Request> start(File& file, std::optional<Transfer> transfer, const Failure& failure) {
  return start_activity(
      file.communicator(),
      std::make_unique<FileActivity>(std::make_unique<CollectiveAccess>(file, std::move(transfer), failure)));
}

}  // namespace

Count transfer_together(File& file, Transfer transfer) {
  CollectiveAccess access{file, std::move(transfer)};
  wait_stepping([&] { return access.advance(); }, [&] { return "on " + file.communicator().describe(); });
  return access.bytes();
}

Ref<Request> start_transfer_together(File& file, Transfer transfer) {
  return start(file, std::move(transfer), {});
}

void abstain(File& file, const Error& reason) {
  start(file, {}, reason);
  progress();  // Casts the ballot, unless earlier calls are under way.
}

Ref<Request> ended_request(File& file, Count bytes, const Failure& failure) {
  Ref<Request> request = make_request(file.communicator());
  auto activity = std::make_unique<FileActivity>();
  activity->end(*request, bytes, failure);
  request->activity = std::move(activity);
  return request;
}

}  // namespace tessera::io
