// Partitioned messages, which their two ends divide differently.
#include <algorithm>

#include "activity.hpp"
#include "buffer.hpp"
#include "report.hpp"

namespace generator {
namespace {

constexpr int most_bytes = 1 << 20;

class Partitioned : public Activity {
 public:
  Partitioned(const Communicator& communicator, const Dice& dice)
      : Activity{communicator, dice}, element_{random_element(dice_.shared)} {
    Random& shared = dice_.shared;
    name_ = "partitioned messages";
    rounds_ = shared.between(2, 4);
    for (int number = shared.between(1, 4); number > 0; --number) {
      const int from = communicator_.random_member(shared);
      const int to = communicator_.random_peer_of(shared, from);
      const int tag = shared.below(2);
      const int length = random_length(shared, element_, most_bytes);
      if (from == communicator_.me) {
        End& end = add(senders_, number, length);
        MPI_Psend_init(end.buffer.address(), end.partitions, end.buffer.count() / end.partitions,
                       end.buffer.type(), communicator_.rank_of_peer(to), tag, communicator_.handle,
                       MPI_INFO_NULL, new_request());
      }
      if (to == communicator_.me) {
        End& end = add(receivers_, number, length);
        MPI_Precv_init(end.buffer.address(), end.partitions, end.buffer.count() / end.partitions,
                       end.buffer.type(), communicator_.rank_of_peer(from), tag, communicator_.handle,
                       MPI_INFO_NULL, new_request());
      }
    }
  }

 private:
  struct End {
    int number;
    int length;
    int partitions;
    Buffer buffer;
    std::size_t request;
  };

  End& add(std::vector<End>& ends, int number, int length) {
    const int partitions = std::gcd(length, dice_.own.between(1, 48));
    return ends.emplace_back(End{number, length, partitions,
                                 Buffer::random(dice_.own, element_, length, length / partitions),
                                 requests_.size()});
  }

  void begin() override {
    for (End& end : receivers_) end.buffer.fill({});
    for (End& end : senders_) end.buffer.fill({});
    MPI_Startall(static_cast<int>(requests_.size()), requests_.data());
    for (End& end : senders_) {
      end.buffer.fill(contents(end));
      mark_ready(end);
    }
    for (const End& end : receivers_)
      if (dice_.own.one_in(3)) await_partition(end, dice_.own.below(end.partitions));
  }

  void check() override {
    for (const End& end : receivers_) end.buffer.expect("a partitioned message", contents(end));
  }

  void mark_ready(const End& end) {
    MPI_Request request = requests_[end.request];
    const std::vector<int> order = dice_.own.permutation(end.partitions);
    switch (dice_.own.below(3)) {
      case 0:
        MPI_Pready_range(0, end.partitions - 1, request);
        break;
      case 1:
        MPI_Pready_list(end.partitions, order.data(), request);
        break;
      default:
        for (const int partition : order) MPI_Pready(partition, request);
    }
  }

  void await_partition(const End& end, int partition) {
    for (int arrived = 0; !arrived;) MPI_Parrived(requests_[end.request], partition, &arrived);
    const int length = end.length / end.partitions;
    const Values found = end.buffer.read(partition * length, length);
    if (!std::equal(found.begin(), found.end(), contents(end).begin() + partition * length))
      fail("partition " + std::to_string(partition) + " has arrived without its data");
  }

  Values contents(const End& end) const { return pattern(key(end.number), element_, end.length); }

  Element element_;
  std::vector<End> senders_;
  std::vector<End> receivers_;
};

}  // namespace

std::unique_ptr<Activity> make_partitioned(const Communicator& communicator, const Dice& dice) {
  return std::make_unique<Partitioned>(communicator, dice);
}

}  // namespace generator
