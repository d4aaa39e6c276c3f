// A batch of point-to-point messages. Each rank posts all its receives before it leaves the step, so a batch
// cannot take the messages of another, except through MPI_ANY_SOURCE.
#include <algorithm>

#include "activity.hpp"
#include "buffer.hpp"
#include "report.hpp"

namespace generator {
namespace {

constexpr int most_bytes = 4 << 20;
constexpr int common_tags = 3;

struct Message {
  int number;
  int from;
  int to;
  int tag;
  int length;
};

struct SendMode {
  decltype(&MPI_Send) blocking;
  decltype(&MPI_Isend) nonblocking;
  decltype(&MPI_Send_init) persistent;
};

constexpr SendMode standard{MPI_Send, MPI_Isend, MPI_Send_init};
constexpr SendMode synchronous{MPI_Ssend, MPI_Issend, MPI_Ssend_init};
constexpr SendMode buffered{MPI_Bsend, MPI_Ibsend, MPI_Bsend_init};
constexpr SendMode ready{MPI_Rsend, MPI_Irsend, MPI_Rsend_init};

class Messages : public Activity {
 public:
  Messages(const Communicator& communicator, const Dice& dice)
      : Activity{communicator, dice}, element_{random_element(dice_.shared)} {
    Random& shared = dice_.shared;
    order_ = shared.pick({Order::receives_first, Order::ready, Order::sends_first, Order::one_by_one});
    if (order_ != Order::one_by_one) {
      wildcard_ = shared.pick({Wildcard::tag, Wildcard::tag, Wildcard::source, Wildcard::both});
      if (wildcard_ == Wildcard::tag && shared.one_in(2)) rounds_ = shared.between(2, 4);
    }
    name_ = rounds_ > 1 ? "persistent messages" : "messages";

    // A crowd of messages makes the match queues deep and the channels full.
    const bool is_crowd = shared.one_in(12);
    const int count = shared.between(1, is_crowd ? 300 : 10);
    const int private_tag = shared.between(common_tags, 1 << 30);
    for (int number = 0; number < count; ++number) {
      const int from = communicator_.random_member(shared);
      const Message& message = messages_.emplace_back(
          Message{number, from, communicator_.random_peer_of(shared, from),
                  wildcard_ == Wildcard::source ? private_tag : shared.below(common_tags),
                  random_length(shared, element_, is_crowd ? 8 << 10 : most_bytes)});
      if (message.to == communicator_.me) unmatched_.push_back(message);
    }
  }

 private:
  enum class Order { receives_first, ready, sends_first, one_by_one };
  enum class Wildcard { tag, source, both };  // What the receives may leave open.

  struct Send {
    Message message;
    Buffer buffer;
    std::size_t request;
  };

  struct Receive {
    const Message* message;  // Null while only the status can tell.
    Buffer buffer;
    std::size_t request;
  };

  void begin() override {
    if (order_ == Order::one_by_one) return pass_one_by_one();
    if (order_ == Order::sends_first) send_all();
    receive_all();
    if (order_ == Order::ready) MPI_Barrier(communicator_.handle);
    if (order_ != Order::sends_first) send_all();

    if (wildcard_ == Wildcard::both) {
      // Such receives would take any message of a later step.
      complete();
      MPI_Barrier(communicator_.handle);
    }
  }

  void check() override {
    for (Receive& receive : receives_) {
      const MPI_Status& status = statuses_[receive.request];
      expect_message(receive.message ? *receive.message : match(status.MPI_SOURCE, MPI_ANY_TAG), status,
                     receive.buffer);
    }
    for (const Send& send : sends_) send.buffer.expect("a send buffer", contents(send.message));
  }

  void pass_one_by_one() {
    const int me = communicator_.me;
    for (const Message& message : messages_) {
      if (message.from == me) send(message, message.to != me);
      if (message.to == me) receive_now(communicator_.rank_of_peer(message.from), message.tag);
    }
  }

  void send_all() {
    if (round_ == 0) {
      for (const Message& message : messages_)
        if (message.from == communicator_.me) send(message, order_ != Order::sends_first);
    }
    if (rounds_ == 1) return;
    for (Send& send : sends_) {
      send.buffer.fill(contents(send.message));
      MPI_Start(&requests_[send.request]);
    }
  }

  void send(const Message& message, bool may_block) {
    Random& own = dice_.own;
    const SendMode mode =
        own.pick({standard, order_ == Order::ready ? ready : standard, synchronous, buffered});
    const int peer = communicator_.rank_of_peer(message.to);
    Buffer buffer = Buffer::random(own, element_, message.length);
    buffer.fill(contents(message));
    if (rounds_ == 1 && may_block && own.one_in(2)) {
      mode.blocking(buffer.address(), buffer.count(), buffer.type(), peer, message.tag, communicator_.handle);
      return;
    }
    (rounds_ > 1 ? mode.persistent : mode.nonblocking)(buffer.address(), buffer.count(), buffer.type(), peer,
                                                       message.tag, communicator_.handle, new_request());
    if (own.one_in(2)) buffer.datatype().release();
    sends_.push_back({message, std::move(buffer), requests_.size() - 1});
  }

  void receive_all() {
    const bool may_block = order_ == Order::sends_first && rounds_ == 1;
    if (wildcard_ == Wildcard::tag) {
      while (!unmatched_.empty()) {
        const Message& some = unmatched_[dice_.own.below(unmatched_.size())];
        const int source = communicator_.rank_of_peer(some.from);
        const int tag = dice_.own.one_in(3) ? MPI_ANY_TAG : some.tag;
        if (may_block && dice_.own.one_in(2)) {
          receive_now(source, tag);
        } else {
          const Message& message = match(source, tag);
          post_receive(source, tag, message.length, &message);
        }
      }
    } else {
      const int tag = wildcard_ == Wildcard::both ? MPI_ANY_TAG : messages_[0].tag;
      while (may_block && !unmatched_.empty() && !dice_.own.one_in(8)) receive_now(MPI_ANY_SOURCE, tag);
      for (std::size_t left = unmatched_.size(); left > 0; --left)
        post_receive(MPI_ANY_SOURCE, tag, longest_unmatched(), nullptr);
    }

    if (rounds_ == 1) return;
    for (Receive& receive : receives_) {
      receive.buffer.fill({});
      MPI_Start(&requests_[receive.request]);
    }
  }

  void post_receive(int source, int tag, int length, const Message* message) {
    Buffer buffer = room_for(length);
    (rounds_ > 1 ? MPI_Recv_init : MPI_Irecv)(buffer.address(), buffer.count(), buffer.type(), source, tag,
                                              communicator_.handle, new_request());
    if (dice_.own.one_in(2)) buffer.datatype().release();
    receives_.push_back({message, std::move(buffer), requests_.size() - 1});
  }

  // Receives one message with MPI_Recv, or after one of the probes.
  void receive_now(int source, int tag) {
    MPI_Comm handle = communicator_.handle;
    MPI_Status status;
    MPI_Message matched = MPI_MESSAGE_NULL;
    int found = 0;
    switch (dice_.own.below(6)) {
      case 0:
        MPI_Probe(source, tag, handle, &status);
        break;
      case 1:
        while (!found) MPI_Iprobe(source, tag, handle, &found, &status);
        break;
      case 2:
        MPI_Mprobe(source, tag, handle, &matched, &status);
        break;
      case 3:
        while (!found) MPI_Improbe(source, tag, handle, &found, &matched, &status);
        break;
      default: {
        Buffer buffer = room_for(longest_unmatched());
        MPI_Recv(buffer.address(), buffer.count(), buffer.type(), source, tag, handle, &status);
        return expect_message(match(source == MPI_ANY_SOURCE ? status.MPI_SOURCE : source, tag), status,
                              buffer);
      }
    }

    const Message& message = match(source == MPI_ANY_SOURCE ? status.MPI_SOURCE : source, tag);
    expect_status(message, status);
    Buffer buffer = room_for(message.length);
    if (matched == MPI_MESSAGE_NULL) {
      MPI_Recv(buffer.address(), buffer.count(), buffer.type(), status.MPI_SOURCE, tag, handle, &status);
    } else if (dice_.own.one_in(2)) {
      MPI_Mrecv(buffer.address(), buffer.count(), buffer.type(), &matched, &status);
    } else {
      MPI_Imrecv(buffer.address(), buffer.count(), buffer.type(), &matched, new_request());
      return receives_.push_back({&message, std::move(buffer), requests_.size() - 1});
    }
    expect_message(message, status, buffer);
  }

  // The model of matching: a receive takes the earliest message of its source that fits.
  const Message& match(int source, int tag) {
    const auto found = std::ranges::find_if(unmatched_, [&](const Message& message) {
      return communicator_.rank_of_peer(message.from) == source && (tag == MPI_ANY_TAG || tag == message.tag);
    });
    if (found == unmatched_.end())
      fail("a message came from rank " + std::to_string(source) + ", which sent none");
    const Message& message = messages_[found->number];
    unmatched_.erase(found);
    return message;
  }

  int longest_unmatched() const { return std::ranges::max(unmatched_, {}, &Message::length).length; }

  Buffer room_for(int length) {
    const int spare = dice_.own.one_in(3) ? dice_.own.below(50) : 0;
    return Buffer::random(dice_.own, element_, length + spare);
  }

  Values contents(const Message& message) const {
    return pattern(key(message.number), element_, message.length);
  }

  void expect_status(const Message& message, const MPI_Status& status) const {
    int length = 0;
    MPI_Get_count(&status, element_.handle, &length);
    expect_equal("a message's source", status.MPI_SOURCE, communicator_.rank_of_peer(message.from));
    expect_equal("a message's tag", status.MPI_TAG, message.tag);
    expect_equal("a message's length", length, message.length);
  }

  void expect_message(const Message& message, const MPI_Status& status, const Buffer& buffer) const {
    expect_status(message, status);
    buffer.expect("message " + std::to_string(message.number), contents(message));
  }

  Element element_;
  Order order_;
  Wildcard wildcard_ = Wildcard::tag;
  std::vector<Message> messages_;   // Those of all ranks, in the order of sending.
  std::vector<Message> unmatched_;  // Those to this rank for which no receive is known yet.
  std::vector<Send> sends_;
  std::vector<Receive> receives_;
};

}  // namespace

std::unique_ptr<Activity> make_messages(const Communicator& communicator, const Dice& dice) {
  return std::make_unique<Messages>(communicator, dice);
}

}  // namespace generator
