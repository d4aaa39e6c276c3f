// The queues that match messages with receives, against a plain list.
#include "engine/messaging/matching/match_queue.hpp"

#include <gtest/gtest.h>

#include <list>
#include <random>

namespace tessera {
namespace {

template <unsigned Indexes>
struct Entry : ListHook {
  explicit Entry(const Envelope& envelope) : envelope{envelope} {}

  Envelope envelope;
  MatchLinks<Entry, Indexes> links{};
};
using Receive = Entry<1>;
using Message = Entry<wildcard_combinations>;

bool fits(const Envelope& pattern, const Envelope& message) {
  if (pattern.source != MPI_ANY_SOURCE && pattern.source != message.source) return false;
  if (pattern.tag != any_tag && pattern.tag != message.tag) return false;
  return pattern.context == message.context;
}

class Dice {
 public:
  explicit Dice(unsigned seed) : random_{seed}, tags_{1 << seed % 9} {}

  int below(int limit) { return static_cast<int>(random_() % limit); }

  Envelope envelope(bool may_be_wild) {
    Envelope drawn{static_cast<ContextId>(4 * below(2)), below(4), Tag{below(tags_)}};
    if (may_be_wild && below(4) == 0) drawn.source = MPI_ANY_SOURCE;
    if (may_be_wild && below(4) == 0) drawn.tag = any_tag;
    return drawn;
  }

 private:
  std::minstd_rand random_;
  int tags_;
};

// Pushes, finds, takes and cancels at random, while the queue grows deep and drains again twice.
template <class Item, class Queue>
void expect_same_as_a_list(bool holds_patterns) {
  Queue queue;
  for (unsigned seed = 1; seed <= 36; ++seed) {
    Dice dice{seed};
    std::list<Item> list;
    for (int step = 0; step < 4000; ++step) {
      if (dice.below(10) < (step / 1000 % 2 == 0 ? 6 : 1)) {
        queue.push(list.emplace_back(Item{dice.envelope(holds_patterns)}));
        continue;
      }
      const Envelope key = dice.envelope(!holds_patterns);
      auto oldest = std::find_if(list.begin(), list.end(), [&](const Item& item) {
        return holds_patterns ? fits(item.envelope, key) : fits(key, item.envelope);
      });
      ASSERT_EQ(queue.find(key), oldest == list.end() ? nullptr : &*oldest)
          << "seed " << seed << ", step " << step;
      if (!list.empty() && dice.below(4) == 0)
        oldest = std::next(list.begin(), dice.below(static_cast<int>(list.size())));
      if (oldest == list.end() || dice.below(4) == 0) continue;
      queue.remove(*oldest);
      list.erase(oldest);
    }
    for (Item& item : list) {
      ASSERT_EQ(&*queue.begin(), &item) << "seed " << seed;
      queue.remove(item);
    }
    ASSERT_TRUE(queue.empty());
  }
}

TEST(PostedQueue, FindsWhatAListWould) { expect_same_as_a_list<Receive, PostedQueue<Receive>>(true); }
TEST(UnexpectedQueue, FindsWhatAListWould) {
  expect_same_as_a_list<Message, UnexpectedQueue<Message>>(false);
}

TEST(PostedQueue, PrefersAnOlderWildcardToAnExactMatchHoweverDeepBothLie) {
  PostedQueue<Receive> posted;
  std::list<Receive> receives;
  for (int tag = 100; tag < 150; ++tag)
    posted.push(receives.emplace_back(Receive{{ContextId{}, 1, Tag{tag}}}));
  Receive& wild = receives.emplace_back(Receive{{ContextId{}, MPI_ANY_SOURCE, Tag{7}}});
  Receive exact{{ContextId{}, 1, Tag{7}}};
  posted.push(wild);
  posted.push(exact);
  EXPECT_EQ(posted.find(exact.envelope), &wild);
  for (Receive& receive : receives) posted.remove(receive);
  EXPECT_EQ(posted.find(exact.envelope), &exact);
  posted.remove(exact);
}

}  // namespace
}  // namespace tessera
