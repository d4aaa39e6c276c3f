#include "tools/mpiexec/node/local_job.hpp"

#include "tools/mpiexec/base/pipe.hpp"

namespace tessera::launcher {
namespace {

constexpr Clock::duration shortest_search_interval = std::chrono::milliseconds(10);
constexpr Clock::duration longest_search_interval = std::chrono::seconds(1);

Descriptor empty_input() {
  if (Descriptor null(::open("/dev/null", O_RDONLY | O_CLOEXEC)); null) return null;
  return std::move(Pipe("standard input").reader);
}

}  // namespace

LocalJob::LocalJob(Plan plan, Start start, Descriptor& input, Tree& tree, Capture& capture, Store& store)
    : plan_(std::move(plan)),
      start_(std::move(start)),
      tree_(tree),
      capture_(capture),
      ranks_(plan_, start_),
      socket_(plan_.job, ranks_.header()),
      store_(store) {
  for (const Plan::Rank& rank : plan_.ranks) {
    Descriptor& own = inputs_.emplace_back();
    const bool is_among_all =
        start_.input_rank == Options::all_ranks && (rank.has_debugger || !plan_.input_is_for_debuggers);
    if (rank.rank == start_.input_rank || is_among_all)
      own = start_.input_is_relayed ? pipes_.add_reader() : std::exchange(input, {});
  }
}

void LocalJob::start_next(const Inheritance& inheritance) {
  Descriptor input = std::move(inputs_[next_to_start_]);
  if (!input) input = empty_input();
  const auto [output, errors] =
      capture_.connect({plan_.job, plan_.ranks[next_to_start_].rank}, start_.destination);
  ranks_.start_next(inheritance, input.get(), output.get(), errors.get());
  ++next_to_start_;
  if (!is_starting() && plan_.job == first_job) tree_.send(root, ranks_.list_processes());
  if (!is_starting() && start_.entries.size() > 1) next_search_ = Clock::now() + shortest_search_interval;
}

// Searches often at first, since a small program on another MPI ends within some tens of milliseconds.
void LocalJob::search_for_own_mpi() {
  report(ranks_.find_own_mpi());
  const Clock::duration interval = (Clock::now() - started_at_) / 16;
  next_search_ = Clock::now() + std::clamp(interval, shortest_search_interval, longest_search_interval);
}

void LocalJob::stop_starting() {
  while (is_starting()) tree_.send(root, Ended{{plan_.job, plan_.ranks[next_to_start_++].rank}});
  inputs_.clear();
}

void LocalJob::on_status(pid_t pid, int wait_status) {
  const Ranks::Change change = ranks_.on_status(pid, wait_status);
  if (change.exited)
    tree_.send(root, Ended{*change.exited, begin_report(change.failure) ? change.failure : std::nullopt,
                           ranks_.interim_reports_of(*change.exited)});
  else
    report(change.failure);
}

// Whether the failure is to be reported. If so, this first sends the rank's remaining output.
bool LocalJob::begin_report(const std::optional<Failure>& failure) {
  if (!failure || has_failed_) return false;
  has_failed_ = failure->ends_job;
  capture_.catch_up_with(failure->rank);
  return true;
}

void LocalJob::report(const std::optional<Failure>& failure) {
  if (begin_report(failure)) tree_.send(root, *failure);
}

void LocalJob::take(const InputData& input) {
  pipes_.offer(input.text);
  owes_ack_ = true;
}

void LocalJob::take(const ScanRequest& request) {
  latest_round_elsewhere_ = std::max(latest_round_elsewhere_, request.latest_round);
  Scan scan = ranks_.scan(request.describe);
  const auto is_stuck = [](const RankSnapshot& rank) {
    return rank.exited || (rank.asleep() && !rank.wakeable);
  };
  const bool stuck = std::ranges::all_of(scan, is_stuck) && ranks_.all_unattended();
  if (request.describe < (stuck ? Describe::if_stuck : Describe::always)) scan.clear();
  tree_.send(root, ScanReply{plan_.job, request.serial, ranks_.latest_round(), stuck, std::move(scan)});
}

void LocalJob::serve(Request request) {
  ++requests_by_kind_[request.kind];
  const bool is_get = request.kind == TESSERA_REQUEST_GET;
  if (!is_in_job(request.asker.rank) || node_of(request.asker.rank) != tree_.self() ||
      (is_get && !is_in_job(request.owner))) {
    socket_.reply({plan_.job, request.ticket, TESSERA_REPLY_NOT_UNDERSTOOD});
  } else if (request.kind == TESSERA_REQUEST_PUT) {
    store_.put(request);
    const auto [first, end] = waiting_gets_.equal_range(request.asker.rank);
    for (auto get = first; get != end; get = waiting_gets_.erase(get)) look_up(get->second);
    answer(request, TESSERA_REPLY_YES);
  } else if (is_get) {
    const Node owner = node_of(request.owner);
    look_up({std::move(request), tree_.self(), owner});
  } else {
    tree_.send(root, AskSupervisor{std::move(request)});
  }
}

// The get goes through the agent's inbox, and comes back to `take` if the value is still missing.
void LocalJob::look_up(const AskOwner& get) { tree_.send(tree_.self(), get); }

void LocalJob::take(const AskOwner& question) {
  const Request& get = question.request;
  if (ranks_.may_yet_act(start_.entries.at(get.owner).locality.local_rank, get.round)) {
    waiting_gets_.emplace(get.owner, question);
    return;
  }
  // If the missing rank ends the job, leave the get unanswered: the asker's error would hide the cause.
  report(ranks_.find_missing_init(get.round));
  if (!has_failed_) answer(get, TESSERA_REPLY_NO);
}

void LocalJob::answer(const Request& request, std::uint32_t outcome) {
  tree_.send(node_of(request.asker.rank), Answer{plan_.job, request.ticket, outcome});
}

void LocalJob::watch(EventLoop& loop) const {
  socket_.watch(loop);
  pipes_.watch(loop);
  loop.wake_at(is_starting() ? Clock::now() : next_search_);
}

void LocalJob::pump() {
  for (Request& request : socket_.receive()) serve(std::move(request));
  if (passed(next_search_)) search_for_own_mpi();
  pipes_.pump();
  if (pipes_.all_sent() && std::exchange(owes_ack_, false))
    tree_.send(root, InputAck{plan_.job, pipes_.has_readers()});
}

void LocalJob::tick() {
  socket_.tick();
  report(ranks_.inspect(latest_round_elsewhere_));
  for (const auto& [owner, get] : std::exchange(waiting_gets_, {})) look_up(get);
}

std::string LocalJob::statistics() const {
  const auto count = [&](std::uint32_t kind) {
    return requests_by_kind_.contains(kind) ? requests_by_kind_.at(kind) : 0;
  };
  return fmt::format("{} ranks asked for {} puts, {} gets, {} fences and {} firsts", plan_.size(),
                     count(TESSERA_REQUEST_PUT), count(TESSERA_REQUEST_GET), count(TESSERA_REQUEST_FENCE),
                     count(TESSERA_REQUEST_IS_FIRST));
}

}  // namespace tessera::launcher
