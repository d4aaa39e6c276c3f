#include "tests/simulator/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <stdexcept>
#include <tessera/serialise.hpp>

#include "engine/objects/op/operator.hpp"
#include "frameworks/coll/coll.hpp"
#include "runtime/regularity.hpp"
#include "tests/simulator/services.hpp"

namespace tessera::simulator {
namespace {

Job* current_job = nullptr;

void load_plugins() {
  static bool loaded = false;
  if (std::exchange(loaded, true)) return;
  ::setenv("TESSERA_MCA_mca_base_component_path",
           fmt::format("{}:{}", folder_of_stand_ins, PLUGIN_FOLDER).c_str(), 1);
  ::setenv("TESSERA_MCA_coll", "basic,tuned,inter,ml", 1);
  ::setenv("TESSERA_MCA_bcol", "p2p,sm", 1);
  ::setenv("TESSERA_MCA_bcol_sm_memory_limit", "64g", 1);  // The ranks share one count of the memory in use.
  define_predefined_datatypes();
  define_predefined_operators();
  coll::open(simulated_services());
}

// What the ranks would have agreed on, had they been started with those settings.
coll::ComponentSet component_set_of(const Settings& settings) {
  load_plugins();
  coll::ComponentSet::Terms terms;
  for (const auto& [name, value] : settings.parameters) {
    const std::vector<std::string> choices = choices_of(name);
    const auto choice = std::ranges::find(choices, value);
    terms.emplace(name, choice != choices.end() ? choice - choices.begin() : std::stol(value));
  }
  for (const Framework* framework : {&coll::framework, &bcol::framework}) {
    for (const Component& component : framework->components()) {
      const std::string name = fmt::format("{}_{}", component.descriptor->framework, component.name);
      if (name == "coll_basic" || settings.components.contains(name))
        terms.emplace(name + "_priority", component.priority);
    }
  }
  coll::ComponentSet components{plugin::serialise(terms, settings.rules)};
  for (const std::string& name : settings.components)
    if (!components.value(name + "_priority")) throw std::runtime_error{name + " is not loaded"};
  return components;
}

void expect_success(int result, int rank) {
  if (result != MPI_SUCCESS)
    throw std::runtime_error{fmt::format("a call of rank {} ended with {}", rank, result)};
}

}  // namespace

std::vector<std::string> choices_of(const std::string& parameter) {
  load_plugins();
  std::vector<std::string> choices;
  for (const Component& component : coll::framework.components()) {
    for (const tessera_parameter* candidate : component.steering) {
      if (candidate->full_name != parameter || candidate->choices == nullptr) continue;
      choices.emplace_back();
      for (const char letter : std::string_view{candidate->choices}) {
        if (letter == ',') {
          choices.emplace_back();
        } else {
          choices.back() += letter;
        }
      }
    }
  }
  return choices;
}

Job::Job(Placement placement, const Settings& settings, std::uint64_t seed)
    : processes_asked_for(placement.size()),
      outer_{current_job},
      placement_{std::move(placement)},
      regular_local_size_{runtime::regular_local_size(
          placement_.size(),
          [this](int rank) -> const tessera_locality& { return placement_.localities[rank]; })},
      random_{seed},
      network_{placement_, seed, [this](int rank) { wake(rank); }},
      ancestor_{component_set_of(settings)},
      programs_(placement_.localities.size()),
      doorbells_(placement_.localities.size(), TESSERA_SLEEPS_ON_FUTEX) {
  current_job = this;
}

Job::~Job() {
  for (running_ = 0; running_ < placement_.size(); ++running_)
    for (tessera_coll_task* task : programs_[running_].tasks) task->destroy(task);
  for (; !communicators_.empty(); communicators_.pop_back()) running_ = communicators_.back().process();
  current_job = outer_;
}

Job& Job::current() { return *current_job; }

Views Job::add_views(const std::vector<int>& group, const std::vector<int>& peers, int context) {
  const std::vector<int>& kept_group = groups_.emplace_back(group);
  const std::vector<int>& kept_peers = groups_.emplace_back(peers);
  int stride = group.size() > 1 ? group[1] - group[0] : 1;
  for (std::size_t rank = 2; rank < group.size(); ++rank)
    if (group[rank] - group[rank - 1] != stride) stride = 0;
  Views views;
  for (int rank = 0; rank < std::ssize(group); ++rank) {
    Communicator& view = *views.emplace_back(&communicators_.emplace_back());
    view.rank = rank;
    view.size = static_cast<int>(group.size());
    view.context = context;
    view.stride = stride;
    view.group = &kept_group;
    view.peers = &kept_peers;
    view.collectives = ancestor_.for_other_team();
  }
  return views;
}

Views Job::world() {
  std::vector<int> ranks(placement_.localities.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  return communicator_of(ranks);
}

Views Job::communicator_of(const std::vector<int>& ranks) { return add_views(ranks, ranks, ++contexts_); }

Views Job::duplicate(const Views& original) {
  Views views = communicator_of(*original.front()->group);
  for (Communicator* view : views) view->collectives = original[view->rank]->collectives.for_same_team();
  return views;
}

Views Job::intercommunicator_of(const std::vector<int>& first, const std::vector<int>& second) {
  const int context = ++contexts_;
  Views views;
  for (const auto& [group, peers] : {std::pair{&first, &second}, std::pair{&second, &first}}) {
    const Views local = communicator_of(*group);
    for (Communicator* view : add_views(*group, *peers, context)) {
      view->remote_size = static_cast<int>(peers->size());
      view->local = local[view->rank];
      views.push_back(view);
    }
  }
  return views;
}

void Job::wake(int rank) {
  if (std::exchange(doorbells_[rank], TESSERA_AWAKE) != TESSERA_AWAKE) awake_.push_back(rank);
}

void Job::start_next_call(Program& program) {
  const tessera_coll_call& call = *program.unstarted.back();
  program.unstarted.pop_back();
  tessera_coll_task* task = nullptr;
  expect_success(Communicator::from(call.team.communicator).collectives.start(call, &task), running_);
  if (task != nullptr) program.tasks.push_back(task);
}

// Returns whether any task advanced.
bool Job::advance_tasks(Program& program) const {
  bool advanced = false;
  for (auto place = program.tasks.begin(); place != program.tasks.end();) {
    tessera_coll_task* task = *place;
    const int result = task->advance(task);
    advanced = advanced || result != TESSERA_COLL_WAITING;
    if (result < 0) {
      ++place;
      continue;
    }
    place = program.tasks.erase(place);
    task->destroy(task);
    expect_success(result, running_);
  }
  return advanced;
}

// A rank with nothing to do sleeps until a message or its doorbell wakes it, so a lost wake-up is a deadlock.
void Job::step(int rank, Pace pace) {
  running_ = rank;
  Program& program = programs_[rank];
  const bool may_start = !program.unstarted.empty() && (pace != Pace::blocking || program.tasks.empty());
  if (may_start && random_() % 2 == 0) {
    start_next_call(program);
  } else if (!advance_tasks(program) && !may_start) {
    doorbells_[rank] = TESSERA_SLEEPS_ON_FUTEX;
    return;
  }
  awake_.push_back(rank);
}

void Job::run_until_stuck(const std::vector<tessera_coll_call*>& calls, Pace pace) {
  for (tessera_coll_call* call : calls) {
    Communicator& communicator = Communicator::from(call->team.communicator);
    call->tag = communicator.collectives_started++ * TESSERA_COLL_TAGS;
    if (pace == Pace::unordered) call->flags |= TESSERA_COLL_UNORDERED;
    programs_[communicator.process()].unstarted.push_back(call);
    wake(communicator.process());
  }
  for (Program& program : programs_) {
    std::ranges::reverse(program.unstarted);
    if (pace == Pace::unordered) std::ranges::shuffle(program.unstarted, random_);
  }
  // Taking the newest event first lets some ranks race far ahead of the others.
  const bool prefer_newest = random_() % 2 == 0;
  while (const std::size_t events = awake_.size() + network_.in_flight()) {
    if (random_() % events < awake_.size()) {
      step(take_any(awake_, random_, prefer_newest), pace);
    } else {
      network_.deliver_one(prefer_newest);
    }
  }
}

Traffic Job::run(const std::vector<tessera_coll_call*>& calls, Pace pace) {
  run_until_stuck(calls, pace);
  for (int rank = 0; rank < placement_.size(); ++rank)
    if (is_waiting(rank)) throw std::runtime_error{fmt::format("deadlock: rank {} waits for ever", rank)};
  if (network_.has_unmatched()) throw std::runtime_error{"a message was sent but never received"};
  return network_.take_traffic();
}

}  // namespace tessera::simulator
