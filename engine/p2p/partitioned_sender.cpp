#include <algorithm>
#include <deque>
#include <limits>
#include <numeric>
#include <vector>

#include "core/base/immortal.hpp"
#include "core/base/number_pool.hpp"
#include "engine/p2p/completion.hpp"
#include "engine/p2p/partitioned.hpp"
#include "engine/p2p/partitioned_protocol.hpp"

namespace tessera::partitioned {
namespace {

NumberPool& data_tags() {
  static Immortal<NumberPool> pool(0, std::numeric_limits<int>::max() / tags_per_send);
  return *pool;
}

template <class Control>
void send_control(const Control& control, const Address& to) {
  const Buffer buffer = Buffer::of_bytes(&control, sizeof control);
  if (!send_at_once(buffer, to, Haste::by_completion)) disown(start_send_of_copy(buffer, to));
}

class Sender final : public Activity {
 public:
  Sender(const Buffer& whole, int partitions, const Address& to)
      : whole_{whole},
        partitions_{partitions},
        items_each_{partitions > 0 ? whole.count / partitions : 0},
        user_tag_{to.tag},
        to_{to.communicator, to.rank, Tag{data_tag_.value() * tags_per_send}, Traffic::partition_data} {}

  void introduce() const {
    send_control(introduction(), {to_.communicator, to_.rank, user_tag_, Traffic::partition_match});
    flush_transports();
  }

  bool is_persistent() const override { return true; }

  void start(Request& request) override {
    is_ready_.assign(partitions_, false);
    unready_ = partitions_;
    drive(request);
  }

  Step advance(Request& request) override {
    const bool sent = send_waiting();
    forget_completed();
    if (unready_ > 0 || !under_way_.empty()) return sent ? Step::advanced : Step::waiting;
    request.outcome.error = std::exchange(error_, MPI_SUCCESS);
    return Step::done;
  }

  void mark(std::span<const int> partitions) {
    for (const int partition : partitions) check(partition);
    for (std::size_t place = 0; place < partitions.size(); ++place) {
      if (is_ready_[partitions[place]]) {
        for (const int marked : partitions.first(place)) is_ready_[marked] = false;
        fail(MPI_ERR_ARG, "partition {} has been marked ready already", partitions[place]);
      }
      is_ready_[partitions[place]] = true;
    }
    unready_ -= static_cast<int>(partitions.size());
    if (introduction().has_tag_for_each_partition()) return send_one_by_one(partitions);
    waiting_.insert(waiting_.end(), partitions.begin(), partitions.end());

    // While earlier partitions are being sent, these can wait at no cost and join their neighbours' run.
    if (!under_way_.empty()) move_frames();
    forget_completed();
    if (under_way_.empty() || unready_ == 0) send_waiting();
  }

  void check(int partition) const { check_partition(partition, partitions_); }

  std::string describe(const Request& request) const override {
    std::string text = fmt::format("to rank {} with tag {} {}, partitioned", to_.rank, to_int(user_tag_),
                                   Activity::describe(request));
    if (unready_ > 0)
      text +=
          fmt::format("\n{} of {} partitions lack their MPI_Pready; the first is {}", unready_, partitions_,
                      std::find(is_ready_.begin(), is_ready_.end(), false) - is_ready_.begin());
    return text;
  }

 private:
  Introduction introduction() const { return {items_each_ * whole_.type->size, partitions_, to_.tag}; }

  bool send_waiting() {
    if (waiting_.empty()) return false;
    send_in_runs();
    waiting_.clear();
    flush_transports();
    return true;
  }

  void send_one_by_one(std::span<const int> partitions) {
    if (!under_way_.empty()) move_frames();
    for (const int partition : partitions) {
      const Address to{to_.communicator, to_.rank, Tag{to_int(to_.tag) + partition}, to_.traffic};
      const Buffer items = items_of(whole_, partition * items_each_, items_each_);
      if (!send_at_once(items, to)) under_way_.push_back(start_send(items, to, SendMode::standard));
    }
  }

  void send_in_runs() {
    std::ranges::sort(waiting_);
    for (auto next = waiting_.begin(); next != waiting_.end();) {
      Run run{*next, 0};
      for (; next != waiting_.end() && *next == run.first + run.length; ++next) ++run.length;
      send_control(run, to_);
      under_way_.push_back(
          send_nonblocking(items_of(whole_, run.first * items_each_, run.length * items_each_), to_));
    }
  }

  void forget_completed() {
    for (; !under_way_.empty() && under_way_.front()->is_complete(); under_way_.pop_front())
      error_ = std::max(error_, under_way_.front()->outcome.error);
  }

  Buffer whole_;
  int partitions_;
  Count items_each_;
  Tag user_tag_;
  PooledNumber data_tag_{data_tags()};
  Address to_;

  std::vector<bool> is_ready_;
  int unready_ = 0;
  std::vector<int> waiting_;  // Ready, but not sent.
  std::deque<Ref<Request>> under_way_;
  int error_ = MPI_SUCCESS;
};

Sender& started_sender(Request& request) {
  auto* sender = dynamic_cast<Sender*>(request.activity.get());
  if (sender == nullptr) fail(MPI_ERR_REQUEST, "request was not made by MPI_Psend_init");
  if (!request.active) fail(MPI_ERR_REQUEST, "request is not active; call MPI_Start first");
  return *sender;
}

}  // namespace

Ref<Request> prepare_send(const Buffer& whole, int partitions, const Address& to) {
  Ref<Request> request = make_persistent(to.communicator, std::make_unique<Sender>(whole, partitions, to));
  request->use_buffer(whole);
  static_cast<Sender&>(*request->activity).introduce();
  return request;
}

void mark_ready(Request& request, std::span<const int> partitions) {
  started_sender(request).mark(partitions);
}

void mark_ready(Request& request, int first, int last) {
  Sender& sender = started_sender(request);
  sender.check(first);
  sender.check(last);
  if (first > last) fail(MPI_ERR_ARG, "partition_low is {}, which is above partition_high, {}", first, last);
  std::vector<int> partitions(last - first + 1);
  std::iota(partitions.begin(), partitions.end(), first);
  sender.mark(partitions);
}

}  // namespace tessera::partitioned
