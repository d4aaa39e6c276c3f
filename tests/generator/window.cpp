// A window, with one epoch in each round. Every rank's memory has the same regions, each with a datatype, and
// in one epoch a region sees only operations whose results do not depend on timing.
#include <algorithm>
#include <deque>

#include "activity.hpp"
#include "operator.hpp"
#include "report.hpp"

namespace generator {
namespace {

constexpr int most_bytes = 256 << 10;

class Window : public Activity {
 public:
  Window(const Communicator& communicator, const Dice& dice)
      : Activity{communicator, dice}, element_{random_element(dice_.shared)} {
    name_ = "window";
    rounds_ = dice_.shared.between(2, 5);
    MPI_Aint bytes = 0;
    for (int number = dice_.shared.between(2, 5); number > 0; --number) {
      const int length = dice_.shared.one_in(3) ? 1 : random_length(dice_.shared, element_, most_bytes);
      Region& region =
          regions_.emplace_back(Region{Buffer::random(dice_.shared, element_, length), length, bytes, {}});
      for (int rank = 0; rank < size(); ++rank) region.values.push_back(fresh_values(length));
      region.shape.fill(region.values[communicator_.rank()]);
      bytes += std::ssize(region.shape.memory());
    }
    create(bytes);

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, communicator_.rank(), 0, window_);
    for (const Region& region : regions_) memory_.write(region.shape.memory().read(), region.start);
    MPI_Win_unlock(communicator_.rank(), window_);
  }

  ~Window() override {
    MPI_Win_free(&window_);
    MPI_Group_free(&group_);
  }

 private:
  enum class Epoch { fence, post_and_start, lock_all, lock_each };

  struct Region {
    Buffer shape;
    int length;
    MPI_Aint start;
    std::vector<Values> values;  // The model: what each rank holds once the epoch has ended.
  };

  // One region of one rank, as the calls name it.
  struct Target {
    int rank;
    MPI_Aint displacement;
    int count;
    MPI_Datatype type;
    int length;
    Values& values;
  };

  // A buffer at the origin, and what it holds once the epoch has ended.
  struct Local {
    Buffer buffer;
    Values values;
  };

  int size() const { return communicator_.peer_count(); }
  Values fresh_values(int length) { return pattern(dice_.shared.next(), element_, length); }

  void create(MPI_Aint bytes) {
    MPI_Comm handle = communicator_.handle;
    bases_.resize(size());
    const int flavour = dice_.shared.below(3);
    if (flavour == 0) {
      std::byte* start = nullptr;
      MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, handle, &start, &window_);
      memory_ = gpu::Storage{{start, static_cast<std::size_t>(bytes)}};
    } else {
      memory_ = new_storage(bytes);
    }
    if (flavour == 1) MPI_Win_create(memory_.data(), bytes, 1, MPI_INFO_NULL, handle, &window_);
    if (flavour == 2) {
      MPI_Aint base = 0;
      MPI_Get_address(memory_.data(), &base);
      MPI_Win_create_dynamic(MPI_INFO_NULL, handle, &window_);
      MPI_Win_attach(window_, memory_.data(), bytes);
      MPI_Allgather(&base, 1, MPI_AINT, bases_.data(), 1, MPI_AINT, handle);
    }
    report_errors_of(window_);
    MPI_Win_get_group(window_, &group_);
  }

  void begin() override {
    epoch_ = dice_.shared.pick({Epoch::fence, Epoch::post_and_start, Epoch::lock_all, Epoch::lock_each});
    MPI_Barrier(communicator_.handle);  // All have checked their memory and unlocked it.
    if (epoch_ == Epoch::fence) MPI_Win_fence(dice_.shared.pick({0, +MPI_MODE_NOPRECEDE}), window_);
    if (epoch_ == Epoch::lock_all) MPI_Win_lock_all(dice_.shared.pick({0, +MPI_MODE_NOCHECK}), window_);
    if (epoch_ == Epoch::post_and_start) {
      MPI_Win_post(group_, 0, window_);
      MPI_Win_start(group_, 0, window_);
    }

    for (int rank = 0; rank < size(); ++rank) {
      // A lock held into later steps could keep another rank from reaching them.
      if (epoch_ == Epoch::lock_each)
        MPI_Win_lock(dice_.own.pick({+MPI_LOCK_SHARED, +MPI_LOCK_EXCLUSIVE}), rank, 0, window_);
      for (Region& region : regions_) {
        const MPI_Aint displacement =
            bases_[rank] + region.start + static_cast<MPI_Aint>(region.shape.origin());
        const Target target{rank,          displacement,       region.shape.count(), region.shape.type(),
                            region.length, region.values[rank]};
        const auto use = dice_.shared.pick({&Window::put, &Window::get, &Window::accumulate, &Window::fetch});
        if (!dice_.shared.one_in(4)) (this->*use)(target);
      }
      if (epoch_ == Epoch::lock_each) MPI_Win_unlock(rank, window_);
    }
  }

  // Draws an origin for the next operation, and tells whether it is this rank.
  bool is_my_turn() { return dice_.shared.below(size()) == communicator_.rank(); }
  bool uses_request() { return epoch_ == Epoch::lock_all && dice_.own.one_in(2); }

  Buffer& source(const Values& values) {
    Buffer& buffer = destination(values);
    buffer.fill(values);
    return buffer;
  }

  Buffer& destination(const Values& values) {
    const int length = static_cast<int>(values.size());
    return locals_.emplace_back(Local{Buffer::random(dice_.own, element_, length), values}).buffer;
  }

  // The atomic calls on one element take no derived type.
  void* single(const Values& before, const Values& after) {
    Buffer& buffer = locals_.emplace_back(Local{{element_, Datatype{element_}, 1}, after}).buffer;
    buffer.fill(before);
    return buffer.address();
  }

  void transfer(auto plain, auto with_request, Buffer& buffer, const Target& target, auto... op) {
    if (uses_request()) {
      with_request(buffer.address(), buffer.count(), buffer.type(), target.rank, target.displacement,
                   target.count, target.type, op..., window_, new_request());
    } else {
      plain(buffer.address(), buffer.count(), buffer.type(), target.rank, target.displacement, target.count,
            target.type, op..., window_);
    }
    if (dice_.own.one_in(2)) buffer.datatype().release();
  }

  void put(const Target& target) {
    target.values = fresh_values(target.length);
    if (!is_my_turn()) return;
    transfer(MPI_Put, MPI_Rput, source(target.values), target);
    if (epoch_ >= Epoch::lock_all && dice_.own.one_in(2)) {
      MPI_Win_flush(target.rank, window_);
      transfer(MPI_Get, MPI_Rget, destination(target.values), target);
    }
  }

  void get(const Target& target) {
    for (int times = dice_.shared.between(1, 3); times > 0; --times)
      if (is_my_turn()) transfer(MPI_Get, MPI_Rget, destination(target.values), target);
  }

  // Several origins at once, whose updates must be atomic.
  void accumulate(const Target& target) {
    MPI_Op op = random_commutative_operator(dice_.shared);
    for (int times = dice_.shared.between(1, 4); times > 0; --times) {
      const Values operand = fresh_values(target.length);
      combine(op, element_, target.values, operand);
      if (is_my_turn()) transfer(MPI_Accumulate, MPI_Raccumulate, source(operand), target, op);
    }
  }

  // One origin, whose updates must keep their order.
  void fetch(const Target& target) {
    const bool is_origin = is_my_turn();
    MPI_Op op = dice_.shared.pick<MPI_Op>({MPI_REPLACE, random_commutative_operator(dice_.shared)});
    const bool is_single = target.type == element_.handle && target.length == 1;
    const bool compares = is_single && dice_.shared.one_in(2);
    for (int times = dice_.shared.between(1, 4); times > 0; --times) {
      const Values before = target.values;
      const Values operand = fresh_values(target.length);
      const bool changes = !dice_.shared.one_in(3);
      if (changes) combine(compares ? MPI_REPLACE : op, element_, target.values, operand);
      if (!is_origin) continue;

      if (compares) {
        const Values comparand{changes ? before[0] : ~before[0]};
        MPI_Compare_and_swap(single(operand, operand), single(comparand, comparand), single({}, before),
                             target.type, target.rank, target.displacement, window_);
      } else if (is_single) {
        MPI_Fetch_and_op(single(operand, operand), single({}, before), target.type, target.rank,
                         target.displacement, changes ? op : MPI_NO_OP, window_);
      } else {
        Buffer& from = source(operand);
        Buffer& to = destination(before);
        MPI_Get_accumulate(from.address(), from.count(), from.type(), to.address(), to.count(), to.type(),
                           target.rank, target.displacement, target.count, target.type,
                           changes ? op : MPI_NO_OP, window_);
      }
    }
  }

  void end() override {
    if (epoch_ == Epoch::fence) MPI_Win_fence(MPI_MODE_NOSUCCEED, window_);
    if (epoch_ == Epoch::lock_all) MPI_Win_unlock_all(window_);
    if (epoch_ == Epoch::post_and_start) {
      MPI_Win_complete(window_);
      MPI_Win_wait(window_);
    }
    for (const Local& local : locals_) local.buffer.expect("a buffer at the origin", local.values);
    locals_.clear();
    requests_.clear();

    // With active synchronisation the data must be there already.
    if (epoch_ < Epoch::lock_all) return expect_memory();
    MPI_Barrier(communicator_.handle);
    MPI_Win_lock(MPI_LOCK_SHARED, communicator_.rank(), 0, window_);
    expect_memory();
    MPI_Win_unlock(communicator_.rank(), window_);
  }

  void expect_memory() const {
    for (const Region& region : regions_)
      region.shape.expect_at(memory_, region.start, "a region of the window",
                             region.values[communicator_.rank()]);
  }

  Element element_;
  Epoch epoch_ = Epoch::fence;
  std::vector<Region> regions_;
  std::deque<Local> locals_;
  gpu::Storage memory_;
  std::vector<MPI_Aint> bases_;  // Zero except in a dynamic window.
  MPI_Win window_ = MPI_WIN_NULL;
  MPI_Group group_ = MPI_GROUP_NULL;
};

}  // namespace

std::unique_ptr<Activity> make_window(const Communicator& communicator, const Dice& dice) {
  if (communicator.is_inter()) return make_messages(communicator, dice);
  return std::make_unique<Window>(communicator, dice);
}

}  // namespace generator
