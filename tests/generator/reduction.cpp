// The collectives that reduce: with a predefined operator, or with one that does not commute on a derived
// type.
#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <span>

#include "collective.hpp"
#include "operator.hpp"

namespace generator {
namespace {

constexpr int most_bytes = 2 << 20;

enum class Kind { reduce, allreduce, reduce_scatter_block, reduce_scatter, scan, exscan };
constexpr const char* names[] = {"reduce",         "allreduce", "reduce_scatter_block",
                                 "reduce_scatter", "scan",      "exscan"};

// A value is the map x -> high * x + low. To compose them is associative, and any other order shows.
std::uint64_t compose(std::uint64_t first, std::uint64_t second) {
  const std::uint64_t factor = (second >> 32) | 1;
  return (((first >> 32) | 1) * factor << 32) | ((first * factor + second) & 0xffffffff);
}

// Any thread that makes progress may call the operator.
class ModelsOfTypes {
 public:
  void add(MPI_Datatype handle, const Datatype& model) {
    const std::lock_guard guard{mutex_};
    models_[handle] = &model;
  }

  void remove(MPI_Datatype handle) {
    const std::lock_guard guard{mutex_};
    models_.erase(handle);
  }

  const Datatype& at(MPI_Datatype handle) {
    const std::lock_guard guard{mutex_};
    return *models_.at(handle);
  }

 private:
  std::mutex mutex_;
  std::map<MPI_Datatype, const Datatype*> models_;
};

ModelsOfTypes models_of_reduced_types;

void compose_items(void* first, void* second, int* count, MPI_Datatype* handle) {
  const Datatype& type = models_of_reduced_types.at(*handle);
  for (int item = 0; item < *count; ++item) {
    for (const int offset : type.offsets) {
      const int place = item * type.extent + offset;
      std::uint64_t& result = static_cast<std::uint64_t*>(second)[place];
      result = compose(static_cast<std::uint64_t*>(first)[place], result);
    }
  }
}

class Reduction : public Collective {
 public:
  Reduction(const Communicator& communicator, const Dice& dice) : Collective{communicator, dice} {
    Random& shared = dice_.shared;
    kind_ = static_cast<Kind>(shared.below(communicator_.is_inter() ? 4 : 6));
    set_name(names[static_cast<int>(kind_)]);
    composes_ = shared.one_in(3);
    element_ = composes_ ? Element{MPI_UINT64_T, 8} : random_element(shared);
    if (composes_)
      MPI_Op_create(compose_items, 0, &op_);
    else
      op_ = random_commutative_operator(shared);
    is_in_place_ = !communicator_.is_inter() && shared.one_in(3) && (kind_ != Kind::reduce || is_root());

    length_ = random_length(shared, element_, most_bytes);
    const int granule = composes_ ? std::gcd(length_, shared.between(1, 12)) : 1;
    if (kind_ == Kind::reduce_scatter_block) {
      // Both groups of an intercommunicator must be able to divide it.
      const int multiple = granule * std::lcm(communicator_.peer_count(), local_size());
      length_ = (length_ + multiple - 1) / multiple * multiple;
    }
    Random for_send{shared.next()};
    Random for_receive = for_send;
    send_.emplace(element_, composes_ ? Datatype::random(for_send, element_, granule) : Datatype{element_},
                  length_);
    receive_.emplace(
        element_, composes_ ? Datatype::random(for_receive, element_, granule) : Datatype{element_}, length_);
    if (composes_) models_of_reduced_types.add(send_->type(), send_->datatype());
    divide_result(granule);
  }

  ~Reduction() override {
    if (!composes_) return;
    models_of_reduced_types.remove(send_->type());
    MPI_Op_free(&op_);
  }

 private:
  int local_size() const { return static_cast<int>(communicator_.local.size()); }
  bool scatters() const { return kind_ == Kind::reduce_scatter || kind_ == Kind::reduce_scatter_block; }

  void divide_result(int granule) {
    result_length_ = length_;
    if (!scatters()) return;
    Random random{dice_.shared.next()};
    int left = send_->count();
    for (int ranks = local_size(); ranks > 0; --ranks) {
      const bool is_even = kind_ == Kind::reduce_scatter_block || ranks == 1;
      counts_.push_back(is_even ? left / ranks : random.between(0, 2 * left / ranks));
      left -= counts_.back();
    }
    result_start_ = std::reduce(counts_.begin(), counts_.begin() + communicator_.rank()) * granule;
    result_length_ = counts_[communicator_.rank()] * granule;
  }

  Values operand_of(int process) const { return pattern(key(process), element_, length_); }

  void fill_buffers() override {
    send_->fill(operand_of(communicator_.me));
    receive_->fill(is_in_place_ ? operand_of(communicator_.me) : Values{});
  }

  void make_call() override {
    const auto with = [&](auto blocking, auto nonblocking, auto persistent, auto count, auto... root) {
      call(blocking, nonblocking, persistent, is_in_place_ ? MPI_IN_PLACE : send_->address(),
           receive_->address(), count, send_->type(), op_, root...);
    };
    switch (kind_) {
      case Kind::reduce:
        return with(MPI_Reduce, MPI_Ireduce, MPI_Reduce_init, send_->count(), root_argument());
      case Kind::allreduce:
        return with(MPI_Allreduce, MPI_Iallreduce, MPI_Allreduce_init, send_->count());
      case Kind::reduce_scatter_block:
        return with(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, MPI_Reduce_scatter_block_init,
                    counts_[0]);
      case Kind::reduce_scatter:
        return with(MPI_Reduce_scatter, MPI_Ireduce_scatter, MPI_Reduce_scatter_init, counts_.data());
      case Kind::scan:
        return with(MPI_Scan, MPI_Iscan, MPI_Scan_init, send_->count());
      case Kind::exscan:
        return with(MPI_Exscan, MPI_Iexscan, MPI_Exscan_init, send_->count());
    }
  }

  Values reduce(std::span<const int> processes) const {
    Values result = operand_of(processes[0]);
    for (const int process : processes.subspan(1)) {
      if (composes_)
        std::ranges::transform(result, operand_of(process), result.begin(), compose);
      else
        combine(op_, element_, result, operand_of(process));
    }
    return {result.begin() + result_start_, result.begin() + result_start_ + result_length_};
  }

  void check() override {
    send_->expect("the send buffer", operand_of(communicator_.me));
    if (kind_ == Kind::reduce && !is_root()) return receive_->expect("an unused receive buffer", {});

    std::span<const int> processes = communicator_.peers();
    if (kind_ == Kind::scan) processes = processes.first(communicator_.rank() + 1);
    if (kind_ == Kind::exscan) processes = processes.first(communicator_.rank());
    if (processes.empty()) return;

    Values expected = reduce(processes);
    if (is_in_place_) {
      // The standard leaves open what becomes of the operand beyond the result.
      const Values rest = receive_->read(result_length_, length_ - result_length_);
      expected.insert(expected.end(), rest.begin(), rest.end());
    }
    receive_->expect("the result", expected);
  }

  Kind kind_;
  bool composes_;
  bool is_in_place_;
  Element element_{};
  MPI_Op op_ = MPI_OP_NULL;
  int length_;
  int result_start_ = 0;
  int result_length_ = 0;
  std::vector<int> counts_;
  std::optional<Buffer> send_;
  std::optional<Buffer> receive_;
};

}  // namespace

std::unique_ptr<Activity> make_reduction(const Communicator& communicator, const Dice& dice) {
  return std::make_unique<Reduction>(communicator, dice);
}

}  // namespace generator
