// The queues of posted receives and of unexpected messages.
//
// Both are lists in the order of arrival, where the match is nearly always at the head or near it. Only when
// a search finds a list deep are its entries hashed, so programs that receive in order never pay for that.
#pragma once

#include <boost/intrusive/list.hpp>

#include "engine/messaging/matching/envelope_table.hpp"

namespace tessera {

// An object is in at most one IntrusiveList at a time. The hook is left unset outside of one.
using ListHook = boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>>;
template <class T>
using IntrusiveList = boost::intrusive::list<T, boost::intrusive::constant_time_size<false>>;

// Three instructions fewer than `empty`, which allows for a list that was never constructed.
template <class List>
bool is_empty(const List& list) {
  return list.begin() == list.end();
}

// To be in a queue, a T derives from ListHook, and has `Envelope envelope` and one of these, called `links`.
template <class T, unsigned Indexes>
struct MatchLinks {
  struct Neighbours {
    T* older;
    T* newer;
  };

  std::uint64_t sequence;
  unsigned indexed;              // Bit n: the entry is in index n,
  Neighbours same_key[Indexes];  // in this circle of entries with the same key.
};

// Index n holds the entries under their envelopes with the wildcards n.
template <class T, unsigned Indexes>
class IndexedList {
 public:
  bool empty() const { return is_empty(entries_); }
  // A tool's thread may ask without the lock, and then gets a recent value.
  std::uint64_t size() const { return __atomic_load_n(&size_, __ATOMIC_RELAXED); }

  // From the oldest to the newest.
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }

  void push(T& entry) {
    entries_.push_back(entry);
    entry.links.sequence = pushed_++;
    entry.links.indexed = 0;
    ++size_;
  }

  void remove(T& entry) {
    entries_.erase(entries_.iterator_to(entry));
    --size_;
    if (entry.links.indexed != 0) [[unlikely]]
      remove_from_indexes(entry);
  }

 protected:
  // Looks among the oldest few. Sets `deep` if there was no match there, but there are more.
  template <class Predicate>
  T* find_near_head(Predicate is_match, bool& deep) {
    if (empty()) return nullptr;
    constexpr std::uint64_t long_list = 32;
    // A long list that has needed its index is seldom matched in order.
    const int shallow = size_ > long_list && entries_.front().links.indexed != 0 ? 1 : 6;
    auto entry = begin();
    for (int looked = 0; entry != end() && looked < shallow; ++looked, ++entry)
      if (is_match(*entry)) return &*entry;
    deep = entry != end();
    return nullptr;
  }

  // Adds the newest entries, which the index still lacks. Returns the set of their own wildcards.
  unsigned update_index(unsigned index) {
    auto entry = end();
    while (entry != begin() && !is_in(index, *std::prev(entry))) --entry;
    unsigned wildcards_seen = 0;
    for (; entry != end(); ++entry) {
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

  IntrusiveList<T> entries_;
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
