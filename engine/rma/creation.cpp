#include "engine/rma/creation.hpp"

#include <algorithm>
#include <numeric>

#include "core/os/limits.hpp"
#include "engine/agreement/creation.hpp"
#include "engine/collective/bootstrap.hpp"
#include "engine/collective/error_allreduce.hpp"
#include "engine/comm/duplicate.hpp"
#include "engine/messaging/worker.hpp"
#include "engine/rma/hints.hpp"
#include "engine/rma/server.hpp"
#include "engine/rma/synchronisation.hpp"
#include "runtime/job.hpp"
#include "runtime/neighbours.hpp"
#include "runtime/remote_jobs.hpp"

namespace tessera::rma {
namespace {

// A sum that would overflow is too much memory in any case.
Count total(Count left, Count right) { return std::min(left, INT64_MAX - right) + right; }

// What each rank first tells the nearby ones about its part of the window.
struct PartInfo {
  Extent extent;
  Count first_shared_target;  // Ranks with the same value share memory.
  Count wants_contiguous;
  Count memory_available;  // On its host, before any rank has taken its part.

  // Of a created or dynamic window.
  runtime::HeapPlace control;
  runtime::HeapPlace memory;  // Empty unless it is from MPI_Alloc_mem.
  PrivateMemory private_memory;
};

// The keys that each rank tells the nearby ones once it has made its segments.
struct Segments {
  std::uint64_t own;
  Count offset_in_own;
  std::uint64_t common;  // Of the first shared target.
};

template <class Plain>
std::vector<Plain> allgather(Communicator& communicator, const Plain& own) {
  std::vector<Plain> all(communicator.size);
  run(allgather_of(communicator, buffer_of(own), buffer_of(all.front())));
  return all;
}

tessera_doorbell* doorbell_of(const Communicator& communicator, Rank rank) {
  return runtime::doorbell_in_reach(communicator.group().process(rank));
}

// Shared windows follow the node map. The others share memory only with ranks whose messages use it too.
bool shares_memory_with(const Communicator& communicator, Rank rank, Flavour flavour) {
  if (flavour == Flavour::shared) return doorbell_of(communicator, rank) != nullptr;
  const Process process = communicator.group().process(rank);
  return (flavour == Flavour::allocate || runtime::is_neighbour(process)) &&
         communicator.worker().transports.shares_memory_with(process);
}

class Builder {
 public:
  explicit Builder(Window& window)
      : window_{window}, communicator_{window.communicator()}, nearby_{nearby_ranks(communicator_.group())} {}

  void build(const std::function<WindowArguments()>& checked_arguments) {
    window_.targets.add_nearby(nearby_, communicator_.rank);
    PartInfo own{};
    own.first_shared_target = first_shared_target();
    attempt([&] { prepare(checked_arguments(), own); });
    if (!allocates() && !own.control) own.first_shared_target = -1 - communicator_.rank;
    parts_ = gather_nearby(own);
    fill_targets(own);
    if (allocates()) {
      allocate();
    } else {
      attempt([&] { reach_neighbours(); });
      attempt([&] { window_.note_if_on_device(window_.own().memory, own.extent.size); });
    }
    attempt([&] { window_.open_to_rdma(); });
    const bool are_equal =
        were_same(agree(communicator_, failure_, to_compare(own.extent.size, own.extent.unit)));
    window_.targets.set_extents(are_equal ? std::vector{own.extent} : all_extents(own.extent));
  }

 private:
  template <class Step>
  void attempt(Step step) {
    if (!failure_) failure_ = failure_of(step);
  }

  bool are_all_nearby() const { return std::ssize(nearby_) == communicator_.size; }

  // What each of `nearby_` has given.
  template <class Plain>
  std::vector<Plain> gather_nearby(const Plain& own) {
    if (are_all_nearby()) return allgather(communicator_, own);
    const std::string bytes =
        concatenate_texts(communicator_, nearby_, {reinterpret_cast<const char*>(&own), sizeof own});
    std::vector<Plain> all(nearby_.size());
    bytes.copy(reinterpret_cast<char*>(all.data()), all.size() * sizeof own);
    return all;
  }

  std::size_t index_of(Rank nearby) const {
    return static_cast<std::size_t>(std::ranges::lower_bound(nearby_, nearby) - nearby_.begin());
  }

  std::vector<Extent> all_extents(const Extent& own) {
    if (!are_all_nearby()) return allgather(communicator_, own);
    std::vector<Extent> extents(parts_.size());
    std::ranges::transform(parts_, extents.begin(), &PartInfo::extent);
    return extents;
  }

  Rank first_shared_target() const {
    return *std::ranges::find_if(nearby_, [&](Rank rank) {
      return rank == communicator_.rank || shares_memory_with(communicator_, rank, window_.flavour());
    });
  }

  bool allocates() const {
    return window_.flavour() == Flavour::allocate || window_.flavour() == Flavour::shared;
  }

  void prepare(const WindowArguments& arguments, PartInfo& part) {
    constexpr Count worth_checking = Count{1} << 20;
    add_hints(window_, arguments.hints);
    alignment_ = arguments.alignment;
    part.extent = {arguments.size, arguments.unit};
    part.wants_contiguous =
        window_.flavour() == Flavour::shared && window_.hints.get("alloc_shared_noncontig") != "true";
    part.memory_available = INT64_MAX;
    if (allocates() && arguments.size >= worth_checking)
      part.memory_available = static_cast<Count>(std::min<std::uint64_t>(available_memory(), INT64_MAX));
    window_.own().memory = static_cast<std::byte*>(arguments.base);
    window_.own().is_mapped = true;
    if (allocates() || communicator_.size == 1 || !runtime::has_neighbours()) return;
    runtime::open_to_neighbours();
    part.control = window_.share_control();
    part.memory = runtime::place_in_heap(arguments.base, static_cast<std::size_t>(arguments.size));
    part.private_memory = {reinterpret_cast<std::uintptr_t>(arguments.base), runtime::lasting_witness()};
  }

  void fill_targets(const PartInfo& own) {
    SharedTargets& shared_targets = window_.shared_targets;
    Control& own_control = window_.own_control();
    shared_targets.doorbells.clear();
    for (const Rank rank : nearby_) {
      Target& target = window_.targets[rank];
      const PartInfo& part = parts_[index_of(rank)];
      static_cast<Extent&>(target) = part.extent;
      if (part.first_shared_target != own.first_shared_target) continue;
      target.place = static_cast<Place>(shared_ranks_.size());
      target.is_shared = allocates() || rank == communicator_.rank;
      shared_ranks_.push_back(rank);
      shared_targets.doorbells.push_back(rank != communicator_.rank ? doorbell_of(communicator_, rank)
                                                                    : nullptr);
    }
    shared_targets.own = window_.own().place;
    shared_targets.controls.assign(shared_ranks_.size(), nullptr);
    shared_targets.controls[shared_targets.own] = &own_control;
  }

  void reach_neighbours() {
    for (const Rank rank : shared_ranks_) {
      const PartInfo& part = parts_[index_of(rank)];
      window_.private_memory.push_back(part.private_memory);
      if (rank == communicator_.rank) continue;
      Target& target = window_.targets[rank];
      window_.shared_targets.controls[target.place] =
          reinterpret_cast<Control*>(window_.map_from_heap(part.control));
      target.is_shared = static_cast<bool>(part.memory);
      target.segment = part.memory.segment;
      target.offset_in_segment = static_cast<Count>(part.memory.offset);
    }
  }

  bool is_contiguous() const {
    return std::ranges::any_of(parts_, [](const PartInfo& part) { return part.wants_contiguous != 0; });
  }

  Count control_bytes() const {
    constexpr Count page = 4096;
    return (std::ssize(shared_ranks_) * Count{sizeof(Control)} + page - 1) / page * page;
  }

  // The ranks' parts may each fit, and yet together start the kernel's OOM killer.
  void check_room() const {
    if (window_.flavour() == Flavour::shared && std::ssize(shared_ranks_) < communicator_.size)
      fail(MPI_ERR_RMA_SHARED,
           "the ranks of comm are on several hosts; split it by MPI_COMM_TYPE_SHARED first");
    Count wanted = 0;
    Count available = INT64_MAX;
    for (const Rank rank : nearby_) {
      if (doorbell_of(communicator_, rank) == nullptr) continue;
      const PartInfo& part = parts_[index_of(rank)];
      wanted = total(wanted, part.extent.size);
      available = std::min(available, part.memory_available);
    }
    if (wanted > available)
      fail(MPI_ERR_NO_MEM, "the window's ranks on {} ask for {} bytes together, but it has only {} to give",
           runtime::host_name(), wanted, available);
  }

  // Each rank makes its own segment, so that the memory lies in that rank's NUMA node.
  void make_own_segment(Segments& made) {
    Target& own = window_.own();
    SharedSegment segment = SharedSegment::create(total(own.size, alignment_ - 1));
    made.own = segment.key();
    made.offset_in_own = static_cast<Count>(-reinterpret_cast<std::uintptr_t>(segment.start()) %
                                            static_cast<std::uintptr_t>(alignment_));
    own.memory = window_.keep(std::move(segment)) + made.offset_in_own;
  }

  // One segment of the first shared target holds the controls, and behind them a contiguous window's memory.
  void allocate() {
    Count common_bytes = control_bytes();
    if (is_contiguous())
      for (const PartInfo& part : parts_) common_bytes = total(common_bytes, part.extent.size);
    SharedSegment common;
    Segments made{};
    attempt([&] {
      check_room();
      if (!is_contiguous() && window_.own().size > 0) make_own_segment(made);
      if (shared_ranks_.front() == communicator_.rank) common = SharedSegment::create(common_bytes);
      made.common = common.key();
    });

    const std::vector<Segments> all = gather_nearby(made);
    for (const Rank rank : shared_ranks_) {
      window_.targets[rank].segment = all[index_of(rank)].own;
      window_.targets[rank].offset_in_segment = all[index_of(rank)].offset_in_own;
    }
    // A rank that has failed gives no key, and its reason is the one to report.
    const std::uint64_t key = all[index_of(shared_ranks_.front())].common;
    if (key == 0) return;
    attempt([&] {
      if (common.start() == nullptr)
        common =
            SharedSegment::attach(communicator_.group().process(shared_ranks_.front()), key, common_bytes);
      std::vector<Control*>& controls = window_.shared_targets.controls;
      std::iota(controls.begin(), controls.end(), reinterpret_cast<Control*>(common.start()));
      if (is_contiguous()) lay_out(common.start() + control_bytes());
      window_.keep(std::move(common));
    });
  }

  void lay_out(std::byte* next) {
    window_.hints.set("alloc_shared_noncontig", "false");
    for (const Rank rank : shared_ranks_) {
      Target& target = window_.targets[rank];
      target.memory = next;
      target.is_mapped = true;
      next += target.size;
    }
  }

  Window& window_;
  Communicator& communicator_;
  std::vector<Rank> nearby_;
  Failure failure_;
  Count alignment_ = 1;
  std::vector<PartInfo> parts_;  // Of the nearby ranks.
  std::vector<Rank>& shared_ranks_ = window_.ranks_with_control;
};

// Null if none is open. A fence opens one only if an operation follows.
const char* call_that_ends_epoch(const Epochs& epochs) {
  if (epochs.is_passive()) return "MPI_Win_unlock or MPI_Win_unlock_all";
  if (epochs.started) return "MPI_Win_complete";
  if (epochs.posted) return "MPI_Win_wait";
  return epochs.fence == Epochs::Fence::used ? "MPI_Win_fence" : nullptr;
}

}  // namespace

Ref<Window> create_window(Communicator& parent, Flavour flavour,
                          const std::function<WindowArguments()>& checked_arguments) {
  Ref<Window> window = make<Window>(duplicate_for_library(parent), flavour);
  // Other ranks may send commands as soon as they have left the last round.
  start_serving(*window);
  try {
    Creation{.parent = &parent, .is_all_or_none = true}.run(
        window->communicator(), [&] { Builder{*window}.build(checked_arguments); });
  } catch (...) {
    stop_serving(*window);
    throw;
  }
  return window;
}

void close(Window& window) {
  const char* missing_call = call_that_ends_epoch(window.epochs);
  if (missing_call != nullptr && !window.communicator().has_failure)
    fail(MPI_ERR_RMA_SYNC, "an epoch is still open; end it with {} first", missing_call);
  window.attributes.clear(handle_of(window));
  // Even after a death, the survivors' answers must be received while their buffers still exist. A failure
  // here comes from operations that the user left open, and must not keep this rank from the barrier.
  try_to_finish_all(window, Completion::remote);
  barrier_of_survivors(window.communicator());
  stop_serving(window);
}

SharedPart shared_part(Window& window, Rank rank) {
  if (window.flavour() == Flavour::dynamic)
    fail(MPI_ERR_RMA_FLAVOR, "win was made by MPI_Win_create_dynamic, and so has no memory of its own");
  if (rank == MPI_PROC_NULL) {
    rank = 0;
    while (rank < window.communicator().size && window.targets.extent_of(rank).size == 0) ++rank;
    if (rank == window.communicator().size) return {};
  }
  Target& target = window.targets[rank];
  if (!target.is_shared) return {.unit = target.unit};
  return {window.memory_of(target), target.size, target.unit};
}

}  // namespace tessera::rma
