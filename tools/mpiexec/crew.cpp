#include "tools/mpiexec/crew.hpp"

#include "tools/mpiexec/pipe.hpp"

namespace tessera::launcher {
namespace {

constexpr Clock::duration shortest_search_interval = std::chrono::milliseconds(10);
constexpr Clock::duration longest_search_interval = std::chrono::seconds(1);

Descriptor empty_input() {
  if (Descriptor null(::open("/dev/null", O_RDONLY | O_CLOEXEC)); null) return null;
  return std::move(Pipe("standard input").reader);
}

}  // namespace

Crew::Crew(Plan plan, Start start, Descriptor& input, Tree& tree, Capture& capture)
    : plan_(std::move(plan)),
      start_(std::move(start)),
      tree_(tree),
      capture_(capture),
      ranks_(plan_, start_),
      socket_(plan_.job, ranks_.header()) {
  for (const Plan::Rank& rank : plan_.ranks) {
    Descriptor& own = inputs_.emplace_back();
    if (rank.rank == start_.input_rank || start_.input_rank == Options::all_ranks)
      own = start_.input_is_relayed ? feed_.add_reader() : std::exchange(input, {});
  }
}

void Crew::start_next(const Inheritance& inheritance) {
  Descriptor input = std::move(inputs_[next_to_start_]);
  if (!input) input = empty_input();
  const auto [output, errors] =
      capture_.connect({plan_.job, plan_.ranks[next_to_start_].rank}, start_.destination);
  ranks_.start_next(inheritance, input.get(), output.get(), errors.get());
  ++next_to_start_;
  if (!is_starting() && start_.entries.size() > 1) next_search_ = Clock::now() + shortest_search_interval;
}

// Often at first, since a small program on another MPI is over in some tens of milliseconds.
void Crew::search_for_own_mpi() {
  report(ranks_.find_own_mpi());
  const Clock::duration interval = (Clock::now() - started_at_) / 16;
  next_search_ = Clock::now() + std::clamp(interval, shortest_search_interval, longest_search_interval);
}

void Crew::stop_starting() {
  while (is_starting()) tree_.send(root, Ended{{plan_.job, plan_.ranks[next_to_start_++].rank}});
  inputs_.clear();
}

void Crew::on_status(pid_t pid, int wait_status) {
  const Ranks::Change change = ranks_.on_status(pid, wait_status);
  if (change.exited)
    tree_.send(root, Ended{*change.exited, is_news(change.failure) ? change.failure : std::nullopt});
  else
    report(change.failure);
}

// If so, the rank's last words are sent ahead of it.
bool Crew::is_news(const std::optional<Failure>& failure) {
  if (!failure || has_failed_) return false;
  has_failed_ = failure->ends_job;
  capture_.catch_up_with(failure->rank);
  return true;
}

void Crew::report(const std::optional<Failure>& failure) {
  if (is_news(failure)) tree_.send(root, *failure);
}

void Crew::take(const Typed& typed) {
  feed_.offer(typed.text);
  owes_fed_ = true;
}

void Crew::take(const Look& look) {
  latest_round_elsewhere_ = std::max(latest_round_elsewhere_, look.latest_round);
  Scan scan = ranks_.scan();
  const auto is_stuck = [](const Sighting& rank) { return rank.exited || (rank.asleep() && !rank.wakeable); };
  const bool stuck = std::all_of(scan.begin(), scan.end(), is_stuck) && ranks_.all_unattended();
  if (!stuck && !look.in_any_case) scan.clear();
  tree_.send(root, Seen{plan_.job, look.serial, ranks_.latest_round(), stuck, std::move(scan)});
}

void Crew::serve(Request request) {
  ++requests_by_kind_[request.kind];
  const bool is_get = request.kind == TESSERA_REQUEST_GET;
  if (!is_in_job(request.asker.rank) || node_of(request.asker.rank) != tree_.self() ||
      (is_get && !is_in_job(request.owner))) {
    socket_.reply({plan_.job, request.ticket, TESSERA_REPLY_NOT_UNDERSTOOD});
  } else if (request.kind == TESSERA_REQUEST_PUT) {
    for (const Request& get : store_.put(request)) look_up(get);
    answer(request, TESSERA_REPLY_YES);
  } else if (is_get) {
    const Node owner = node_of(request.owner);
    tree_.send(owner, AskOwner{std::move(request)});
  } else if (request.kind == TESSERA_REQUEST_PART) {
    parts_[request.asker.rank] += request.value;
    answer(request, TESSERA_REPLY_YES);
  } else {
    if (const auto start = parts_.extract(request.asker.rank)) request.value.insert(0, start.mapped());
    tree_.send(root, AskSupervisor{std::move(request)});
  }
}

void Crew::look_up(const Request& get) {
  if (const std::string* value = store_.find(get)) return answer(get, TESSERA_REPLY_YES, *value);
  if (ranks_.may_yet_act(start_.entries.at(get.owner).locality.local_rank, get.round))
    return store_.hold(get);
  // If the job ends for this, the asker's complaint would only hide the cause.
  report(ranks_.find_absentee(get.round));
  if (!has_failed_) answer(get, TESSERA_REPLY_NO);
}

void Crew::answer(const Request& request, std::uint32_t outcome, std::string value) {
  tree_.send(node_of(request.asker.rank), Answer{plan_.job, request.ticket, outcome, std::move(value)});
}

Time Crew::add_interests(std::vector<pollfd>& interests) const {
  socket_.add_interests(interests);
  feed_.add_interests(interests);
  return is_starting() ? Clock::now() : next_search_;
}

void Crew::pump() {
  for (Request& request : socket_.receive()) serve(std::move(request));
  if (passed(next_search_)) search_for_own_mpi();
  feed_.pump();
  if (feed_.all_sent() && std::exchange(owes_fed_, false))
    tree_.send(root, Fed{plan_.job, feed_.has_readers()});
}

void Crew::tick() {
  socket_.tick();
  report(ranks_.inspect(latest_round_elsewhere_));
  for (const Request& get : store_.release_all()) look_up(get);
}

std::string Crew::statistics() const {
  const auto count = [&](std::uint32_t kind) {
    return requests_by_kind_.contains(kind) ? requests_by_kind_.at(kind) : 0;
  };
  return fmt::format("{} ranks asked for {} puts, {} gets, {} fences and {} firsts", plan_.size(),
                     count(TESSERA_REQUEST_PUT), count(TESSERA_REQUEST_GET), count(TESSERA_REQUEST_FENCE),
                     count(TESSERA_REQUEST_IS_FIRST));
}

}  // namespace tessera::launcher
