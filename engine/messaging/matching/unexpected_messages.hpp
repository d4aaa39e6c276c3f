#pragma once

#include <map>
#include <optional>

#include "engine/messaging/matching/message.hpp"

namespace tessera {

// The messages that came before their receives. It holds a reference to each.
class UnexpectedMessages : private UnexpectedQueue<Message> {
 public:
  using UnexpectedQueue::begin;
  using UnexpectedQueue::end;
  using UnexpectedQueue::find;
  using UnexpectedQueue::size;

  void add(Ref<Message> message) {
    if (message->is_rendezvous && by_send_) index(*message);
    push(*message.release());
  }

  Ref<Message> take(Message& message) {
    remove(message);
    if (message.is_rendezvous && by_send_) by_send_->erase({message.from, message.send});
    return Ref<Message>::adopt(&message);
  }

  template <class Predicate>
  void drop_if(Predicate is_unwanted) {
    for (auto next = begin(); next != end();)
      if (Message& message = *next++; is_unwanted(message)) take(message);
  }

  // The request to send of that send, or null.
  Message* find_rendezvous(const Peer& from, RequestId send) {
    if (!by_send_) {
      by_send_.emplace();
      for (Message& message : *this)
        if (message.is_rendezvous) index(message);
    }
    const auto found = by_send_->find({&from, send});
    return found != by_send_->end() ? found->second : nullptr;
  }

 private:
  [[gnu::noinline]] void index(Message& message) { (*by_send_)[{message.from, message.send}] = &message; }

  // Few programs cancel sends, so this is kept only once one has.
  std::optional<std::map<std::pair<const Peer*, RequestId>, Message*>> by_send_;
};

}  // namespace tessera
