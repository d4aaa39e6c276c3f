// The queues of posted receives and of unexpected messages.
//
// Both are lists in the order of arrival, where the match is nearly always at the head or near it. Only when
// a search finds a list deep are its entries hashed, so programs that receive in order never pay for that.
#pragma once

#include "engine/messaging/envelope_table.hpp"

namespace tessera {

// What a T needs to be in a queue: `Envelope envelope` and one of these, called `links`.
template <class T, unsigned Indexes>
struct MatchLinks {
  struct Neighbours {
    T* older;
    T* newer;
  };

  Neighbours in_order;
  std::uint64_t sequence;
  unsigned indexed;              // Bit n: the entry is in index n,
  Neighbours same_key[Indexes];  // in this circle of entries with the same key.
};

// Index n holds the entries under their envelopes with the wildcards n.
template <class T, unsigned Indexes>
class IndexedList {
 public:
  bool empty() const { return oldest_ == nullptr; }
  T* oldest() const { return oldest_; }
  // A tool's thread may ask without the lock, and then gets a recent value.
  std::uint64_t size() const { return __atomic_load_n(&size_, __ATOMIC_RELAXED); }
  static T* after(const T& entry) { return entry.links.in_order.newer; }

  void push(T& entry) {
    entry.links.in_order = {newest_, nullptr};
    entry.links.sequence = pushed_++;
    entry.links.indexed = 0;
    (newest_ != nullptr ? newest_->links.in_order.newer : oldest_) = &entry;
    newest_ = &entry;
    ++size_;
  }

  void remove(T& entry) {
    const auto [older, newer] = entry.links.in_order;
    (older != nullptr ? older->links.in_order.newer : oldest_) = newer;
    (newer != nullptr ? newer->links.in_order.older : newest_) = older;
    --size_;
    if (entry.links.indexed != 0) [[unlikely]]
      remove_from_indexes(entry);
  }

 protected:
  // Looks among the oldest few. Sets `deep` if there was no match there, but there are more.
  template <class Predicate>
  T* find_near_head(Predicate is_match, bool& deep) const {
    constexpr std::uint64_t long_list = 32;
    // A long list that has needed its index is seldom matched in order.
    const int shallow = size_ > long_list && oldest_->links.indexed != 0 ? 1 : 6;
    T* entry = oldest_;
    for (int looked = 0; entry != nullptr && looked < shallow; ++looked, entry = after(*entry))
      if (is_match(*entry)) return entry;
    deep = entry != nullptr;
    return nullptr;
  }

  // Indexes the newest entries, which are not yet. Returns the set of their own wildcards.
  unsigned update_index(unsigned index) {
    T* first = nullptr;
    for (T* entry = newest_; entry != nullptr && !is_in(index, *entry); entry = entry->links.in_order.older)
      first = entry;
    unsigned wildcards_seen = 0;
    for (T* entry = first; entry != nullptr; entry = after(*entry)) {
      add_to_index(index, *entry);
      wildcards_seen |= 1U << wildcards_of(entry->envelope);
    }
    return wildcards_seen;
  }

  T* oldest_with_key(unsigned index, const Envelope& key) const { return tables_[index].find(key); }

 private:
  static bool is_in(unsigned index, const T& entry) { return (entry.links.indexed >> index & 1U) != 0; }

  void add_to_index(unsigned index, T& entry) {
    T* oldest = tables_[index].find_or_add(with_wildcards(entry.envelope, index), &entry);
    entry.links.indexed |= 1U << index;
    if (oldest == nullptr) {
      entry.links.same_key[index] = {&entry, &entry};
      return;
    }
    T* newest = std::exchange(oldest->links.same_key[index].older, &entry);
    newest->links.same_key[index].newer = &entry;
    entry.links.same_key[index] = {newest, oldest};
  }

  [[gnu::noinline]] void remove_from_indexes(T& entry) {
    for (unsigned index = 0; index < Indexes; ++index) {
      if (!is_in(index, entry)) continue;
      const auto [older, newer] = entry.links.same_key[index];
      older->links.same_key[index].newer = newer;
      newer->links.same_key[index].older = older;
      tables_[index].replace(with_wildcards(entry.envelope, index), &entry,
                             newer == &entry ? nullptr : newer);
    }
  }

  T* oldest_ = nullptr;
  T* newest_ = nullptr;
  std::uint64_t pushed_ = 0;
  std::uint64_t size_ = 0;
  EnvelopeTable<T> tables_[Indexes];
};

// Receives, indexed by their patterns as they are.
template <class Receive>
class PostedQueue : public IndexedList<Receive, 1> {
 public:
  // The oldest receive that matches the message.
  Receive* find(const Envelope& message) {
    bool deep = false;
    Receive* found = this->find_near_head(
        [&](const Receive& receive) { return matches(receive.envelope, message); }, deep);
    return deep ? find_hashed(message) : found;
  }

 private:
  [[gnu::noinline]] Receive* find_hashed(const Envelope& message) {
    wildcards_in_use_ |= this->update_index(0);
    Receive* oldest = nullptr;
    for (Wildcards wildcards = 0; wildcards < wildcard_combinations; ++wildcards) {
      if ((wildcards_in_use_ >> wildcards & 1U) == 0) continue;
      Receive* found = this->oldest_with_key(0, with_wildcards(message, wildcards));
      if (found != nullptr && (oldest == nullptr || found->links.sequence < oldest->links.sequence))
        oldest = found;
    }
    return oldest;
  }

  unsigned wildcards_in_use_ = 0;
};

// Messages, with an index for each combination of wildcards that is searched with.
template <class Message>
class UnexpectedQueue : public IndexedList<Message, wildcard_combinations> {
 public:
  // The oldest message that matches the pattern.
  Message* find(const Envelope& pattern) {
    bool deep = false;
    Message* found = this->find_near_head(
        [&](const Message& message) { return matches(pattern, message.envelope); }, deep);
    return deep ? find_hashed(pattern) : found;
  }

 private:
  [[gnu::noinline]] Message* find_hashed(const Envelope& pattern) {
    this->update_index(wildcards_of(pattern));
    return this->oldest_with_key(wildcards_of(pattern), pattern);
  }
};

}  // namespace tessera
