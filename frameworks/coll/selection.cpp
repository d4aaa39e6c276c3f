#include "frameworks/coll/selection.hpp"

#include <algorithm>
#include <atomic>
#include <tessera/coll/checks.hpp>
#include <utility>

#include "core/base/error.hpp"
#include "core/mca/explain.hpp"
#include "frameworks/coll/coll.hpp"

namespace tessera::coll {
namespace {

constexpr std::size_t states_per_module = 2;

bool is_nonblocking(const tessera_coll_call& call) {
  return static_cast<Sequence>(call.tag / tags_per_sequence) == Sequence::nonblocking;
}

template <std::uint32_t flag>
bool has_flag(const Component& component) {
  return (component.interface<tessera_coll>().flags & flag) != 0;
}

}  // namespace

// The modules of one team, by descending priority.
class Selection::Stack {
 public:
  struct Layer {
    tessera_coll_module* module;
    std::string_view name;
    bool hierarchical;
    bool used = false;  // Duplicates on different workers share it, so it is accessed atomically.

    bool was_used() { return std::atomic_ref{used}.load(std::memory_order_relaxed); }

    [[gnu::cold, gnu::noinline]] void check_and_note_use(int result, const void* state,
                                                         const tessera_coll_task* task) {
      if (const char* fault = plugin::fault_of_start(*module, result, state, task))
        blame("coll", name, fault);
      if (!std::atomic_ref{used}.exchange(true)) explain::used("coll", name);
    }
  };

  explicit Stack(std::shared_ptr<const AgreedComponents> shared) : agreed{std::move(shared)} {}
  Stack(const Stack&) = delete;
  Stack& operator=(const Stack&) = delete;

  ~Stack() {
    for (const Layer& layer : layers) layer.module->destroy(layer.module);
  }

  void build(const tessera_team& team) {
    layers.reserve(agreed->colls.size());
    for (; queried_ < agreed->colls.size(); ++queried_) {
      const Component& component = agreed->colls[queried_];
      tessera_coll_module* module = nullptr;
      if (const int error = component.interface<tessera_coll>().query(&team, &module); error != MPI_SUCCESS)
        fail(error, "coll {} failed to prepare for the communicator", component.name);
      if (module == nullptr) continue;
      if (const char* fault = plugin::fault_of_module(*module)) blame("coll", component.name, fault);
      layers.push_back({module, component.name, is_hierarchical(component)});
      is_concurrent &= has_flag<TESSERA_COLL_CONCURRENT>(component) &&
                       (!is_hierarchical(component) ||
                        std::ranges::all_of(agreed->bcols, has_flag<TESSERA_COLL_CONCURRENT>));
    }
  }

  std::shared_ptr<const AgreedComponents> agreed;
  std::vector<Layer> layers;
  bcol::Usage bcol_usage;
  bool is_concurrent = true;

 private:
  std::size_t queried_ = 0;
};

Selection::Selection(ComponentSet components) {
  std::vector<Component> colls = components.ranked("coll", framework.components());
  std::vector<Component> bcols = components.ranked("bcol", bcol::framework.components());
  const bool has_one_order = std::ranges::any_of(colls, has_flag<TESSERA_COLL_ONE_ORDER>);
  const auto workers = static_cast<int>(components.value(workers_term).value_or(1));
  const bool all_check = components.value(check_term).has_value();
  stack_ = std::make_shared<Stack>(std::make_shared<const AgreedComponents>(AgreedComponents{
      std::move(components), std::move(colls), std::move(bcols), has_one_order, workers, all_check}));
}

Selection::~Selection() {
  for (std::size_t place = 0; place < states_.size(); ++place) {
    tessera_coll_module* module = stack_->layers[place / states_per_module].module;
    if (states_[place] != nullptr && module->forget != nullptr) module->forget(module, states_[place]);
  }
}

Selection Selection::for_same_team() const { return Selection{stack_}; }
Selection Selection::for_other_team() const { return Selection{std::make_shared<Stack>(stack_->agreed)}; }

const AgreedComponents& Selection::agreed() const { return *stack_->agreed; }

bcol::Usage& Selection::bcol_usage() { return stack_->bcol_usage; }

bool Selection::is_concurrent() const { return !states_.empty() && stack_->is_concurrent; }

void Selection::prepare(const tessera_team& team) {
  stack_->build(team);
  states_.resize(states_per_module * stack_->layers.size());
}

inline int Selection::offer(std::size_t place, const tessera_coll_call& call, tessera_coll_task** task) {
  Stack::Layer& layer = stack_->layers[place];
  if ((layer.module->operations >> call.operation & 1U) == 0) return TESSERA_COLL_DECLINED;
  void** state = &states_[states_per_module * place + (is_nonblocking(call) ? 1 : 0)];
  const int result = layer.module->start(layer.module, state, &call, task);
  // Only the first call that a module takes, and those that fail, are checked, so that the others pay
  // nothing.
  if ((!layer.was_used() || result != MPI_SUCCESS) && result != TESSERA_COLL_DECLINED) [[unlikely]]
    layer.check_and_note_use(result, *state, *task);
  return result;
}

int Selection::start(const tessera_coll_call& call, tessera_coll_task** task,
                     const tessera_coll_module* above) {
  if (states_.empty()) [[unlikely]]
    prepare(call.team);
  const std::vector<Stack::Layer>& layers = stack_->layers;
  std::size_t place = 0;
  if (above != nullptr) {
    while (place < layers.size() && layers[place].module != above) ++place;
    ++place;
  }
  int result = TESSERA_COLL_DECLINED;
  for (; place < layers.size() && result == TESSERA_COLL_DECLINED; ++place) result = offer(place, call, task);
  return result;
}

int Selection::start_flat(const tessera_coll_call& call, tessera_coll_task** task) {
  if (states_.empty()) prepare(call.team);
  const std::vector<Stack::Layer>& layers = stack_->layers;
  int result = TESSERA_COLL_DECLINED;
  for (std::size_t place = 0; place < layers.size() && result == TESSERA_COLL_DECLINED; ++place)
    if (!layers[place].hierarchical) result = offer(place, call, task);
  return result;
}

}  // namespace tessera::coll
