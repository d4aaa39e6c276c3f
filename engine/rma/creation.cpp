#include "engine/rma/creation.hpp"

#include <algorithm>

#include "engine/collective/vote.hpp"
#include "engine/comm/duplicate.hpp"
#include "engine/fault/recovery.hpp"
#include "engine/rma/hints.hpp"
#include "engine/rma/server.hpp"
#include "engine/rma/synchronisation.hpp"
#include "frameworks/btl/btl.hpp"
#include "frameworks/pmi/strangers.hpp"

namespace tessera::rma {
namespace {

// A sum that would overflow is too much memory in any case.
Count total(Count left, Count right) { return std::min(left, INT64_MAX - right) + right; }

// What each rank tells all others.
struct Card {
  Count size;
  Count unit;
  Count first_neighbour;  // Those who name the same rank here are neighbours.
  Count wants_own_segment;
  std::uint64_t segment;
  Count offset_in_segment;
};

template <class Plain>
std::vector<Plain> allgather(Communicator& communicator, const Plain& own) {
  std::vector<Plain> all(communicator.size);
  run(allgather_of(communicator, buffer_of(own), buffer_of(all.front())));
  return all;
}

tessera_doorbell* doorbell_of(const Communicator& communicator, Rank rank) {
  return pmi::doorbell_in_reach(communicator.group().process(rank));
}

// Shared windows follow the node map, while allocated ones also keep off shared memory if messages do.
Rank first_neighbour(const Communicator& communicator, Flavour flavour) {
  for (Rank rank = 0; rank < communicator.rank; ++rank) {
    if (flavour == Flavour::shared && doorbell_of(communicator, rank) != nullptr) return rank;
    if (flavour == Flavour::allocate && btl::shares_memory_with(communicator.group().process(rank)))
      return rank;
  }
  return communicator.rank;
}

class Builder {
 public:
  explicit Builder(Window& window) : window_{window}, communicator_{window.communicator()} {}

  void build(const std::function<Offer()>& checked_offer) {
    Card own{};
    own.first_neighbour = first_neighbour(communicator_, window_.flavour());
    attempt([&] { prepare(checked_offer(), own); });
    cards_ = allgather(communicator_, own);
    introduce();
    if (window_.flavour() == Flavour::allocate || window_.flavour() == Flavour::shared) share_controls();
    agree(communicator_, failure_);
  }

 private:
  template <class Step>
  void attempt(Step step) {
    if (!failure_) failure_ = failure_of(step);
  }

  void prepare(const Offer& offer, Card& card) {
    add_hints(window_, offer.hints);
    card.size = offer.size;
    card.unit = offer.unit;
    card.wants_own_segment =
        window_.flavour() == Flavour::allocate ||
        (window_.flavour() == Flavour::shared && window_.hints.get("alloc_shared_noncontig") == "true");
    Target& own = window_.own();
    own.memory = static_cast<std::byte*>(offer.base);
    own.is_mapped = true;
    if (card.wants_own_segment == 0 || offer.size == 0) return;
    // Made by its owner, so that it lies in that rank's NUMA node.
    SharedSegment segment = SharedSegment::create(total(offer.size, offer.alignment - 1));
    card.segment = segment.key();
    card.offset_in_segment = static_cast<Count>(-reinterpret_cast<std::uintptr_t>(segment.start()) %
                                                static_cast<std::uintptr_t>(offer.alignment));
    own.memory = window_.keep(std::move(segment)) + card.offset_in_segment;
  }

  void introduce() {
    Neighbourhood& neighbourhood = window_.neighbourhood;
    for (Rank rank = 0; rank < communicator_.size; ++rank) {
      Target& target = window_.targets[rank];
      const Card& card = cards_[rank];
      target.size = card.size;
      target.unit = card.unit;
      if (card.first_neighbour != cards_[communicator_.rank].first_neighbour) continue;
      target.place = static_cast<Place>(neighbours_.size());
      target.segment = card.segment;
      target.offset_in_segment = card.offset_in_segment;
      neighbours_.push_back(rank);
      if (rank != communicator_.rank) neighbourhood.doorbells.push_back(doorbell_of(communicator_, rank));
    }
    neighbourhood.communicator = &communicator_;
    neighbourhood.own = window_.own().place;
    neighbourhood.controls = {window_.lone_control.get(), 1};
  }

  bool is_contiguous() const {
    return std::ranges::any_of(cards_, [](const Card& card) { return card.wants_own_segment == 0; });
  }

  Count control_bytes() const {
    constexpr Count page = 4096;
    return (std::ssize(neighbours_) * Count{sizeof(Control)} + page - 1) / page * page;
  }

  // One segment of the first neighbour's holds the controls, and behind them a contiguous window's memory.
  void share_controls() {
    Count bytes = control_bytes();
    SharedSegment segment;
    attempt([&] {
      if (window_.flavour() == Flavour::shared && std::ssize(neighbours_) < communicator_.size)
        fail(MPI_ERR_RMA_SHARED,
             "the ranks of comm are on several hosts; split it by MPI_COMM_TYPE_SHARED first");
      if (is_contiguous())
        for (const Card& card : cards_) bytes = total(bytes, card.size);
      if (neighbours_.front() == communicator_.rank) segment = SharedSegment::create(bytes);
    });
    // A rank that has failed gives no key, and its reason is the one to report.
    const std::uint64_t key = allgather(communicator_, segment.key())[neighbours_.front()];
    if (key == 0) return;
    attempt([&] {
      if (segment.start() == nullptr)
        segment = SharedSegment::attach(communicator_.group().process(neighbours_.front()), key, bytes);
      window_.neighbourhood.controls = {reinterpret_cast<Control*>(segment.start()), neighbours_.size()};
      if (is_contiguous()) lay_out(segment.start() + control_bytes());
      window_.keep(std::move(segment));
    });
  }

  void lay_out(std::byte* next) {
    window_.hints.set("alloc_shared_noncontig", "false");
    for (Target& target : window_.targets) {
      target.memory = next;
      target.is_mapped = true;
      next += target.size;
    }
  }

  Window& window_;
  Communicator& communicator_;
  Failure failure_;
  std::vector<Card> cards_;
  std::vector<Rank> neighbours_;
};

}  // namespace

Ref<Window> create_window(Communicator& parent, Flavour flavour,
                          const std::function<Offer()>& checked_offer) {
  Ref<Window> window = make<Window>(duplicate_for_library(parent), flavour);
  // Others may begin as soon as they have left the last round.
  start_serving(*window);
  try {
    Builder{*window}.build(checked_offer);
  } catch (...) {
    stop_serving(*window);
    throw;
  }
  return window;
}

void close(Window& window) {
  const Epochs& epochs = window.epochs;
  if ((epochs.is_passive() || epochs.started || epochs.posted) && !window.communicator().is_troubled)
    fail(MPI_ERR_RMA_SYNC, "an epoch is still open; end it with {} first",
         epochs.is_passive() ? "MPI_Win_unlock or MPI_Win_unlock_all"
         : epochs.started    ? "MPI_Win_complete"
                             : "MPI_Win_wait");
  window.attributes.clear(handle_of(window));
  if (!window.communicator().is_troubled) finish_all(window, Completion::remote);
  fault::part_company(window.communicator());
  stop_serving(window);
}

SharedPart shared_part(Window& window, Rank rank) {
  if (window.flavour() == Flavour::dynamic)
    fail(MPI_ERR_RMA_FLAVOR, "win was made by MPI_Win_create_dynamic, and so has no memory of its own");
  const auto is_in_reach = [](const Target& target) { return target.is_neighbour() && target.size > 0; };
  const auto target = rank == MPI_PROC_NULL ? std::ranges::find_if(window.targets, is_in_reach)
                                            : window.targets.begin() + rank;
  if (target == window.targets.end()) return {};
  if (!target->is_neighbour()) return {.unit = target->unit};
  return {window.memory_of(*target), target->size, target->unit};
}

}  // namespace tessera::rma
