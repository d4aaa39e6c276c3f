// The model itself, on the classic small programs whose outcomes are known.
#include <gtest/gtest.h>

#include <numeric>
#include <set>

#include "explorer.hpp"
#include "kernel.hpp"
#include "memory.hpp"

namespace tessera::interleaving {
namespace {

using memory::Order;
using memory::Value;
using Outcomes = std::set<std::string>;
using Body = std::function<std::string()>;

constexpr Order relaxed{};
constexpr Order acquire{.acquires = true};
constexpr Order release{.releases = true};

enum Name : std::size_t { x, y };

memory::Word word(Name name) { return {&memory::shared()[name * sizeof(Value)], sizeof(Value)}; }
std::string read(Name name, Order order = relaxed) { return std::to_string(memory::load(word(name), order)); }

std::string write(Name name, Value value, Order order = relaxed) {
  memory::store(word(name), value, order);
  return "";
}

std::string read_both(Name first, Name second, Order order = relaxed) {
  const std::string text = read(first, order);
  return text + read(second);
}

// What the threads return, joined, in all executions.
Outcomes outcomes_of(const std::vector<Body>& bodies) {
  Outcomes outcomes;
  std::vector<std::string> results(bodies.size());
  std::size_t finished = 0;
  Program program;
  for (std::size_t thread = 0; thread < bodies.size(); ++thread) {
    const auto body = [&, thread] {
      if (thread == 0) finished = 0;
      results[thread] = bodies[thread]();
      if (++finished == bodies.size())
        outcomes.insert(std::accumulate(results.begin(), results.end(), std::string()));
    };
    program.threads.push_back({0, body});
  }
  EXPECT_EQ(explore(program).fault, "");
  return outcomes;
}

const Outcomes all_four{"00", "01", "10", "11"};

Outcomes passing_a_message(Order on_store, Order on_load) {
  return outcomes_of({[=] { return read_both(y, x, on_load); },
                      [=] {
                        write(x, 1);
                        return write(y, 1, on_store);
                      }});
}

TEST(Model, OnlyReleaseWithAcquirePassesAMessage) {
  EXPECT_EQ(passing_a_message(release, acquire), (Outcomes{"00", "01", "11"}));
  EXPECT_EQ(passing_a_message(relaxed, acquire), all_four);
  EXPECT_EQ(passing_a_message(release, relaxed), all_four);
}

Outcomes storing_then_loading(void (*first_fence)(), void (*second_fence)()) {
  const auto side = [](Name own, Name other, void (*fence)()) {
    return [=] {
      write(own, 1, release);
      fence();
      return read(other, acquire);
    };
  };
  return outcomes_of({side(x, y, first_fence), side(y, x, second_fence)});
}

TEST(Model, OnlyAPairOfFencesOrdersAStoreBeforeALoad) {
  using namespace kernel;
  const Outcomes one_sees_the_other{"01", "10", "11"};
  EXPECT_EQ(storing_then_loading(full_fence, full_fence), one_sees_the_other);
  EXPECT_EQ(storing_then_loading(membarrier, compiler_fence), one_sees_the_other);
  EXPECT_EQ(storing_then_loading(compiler_fence, compiler_fence), all_four);
  EXPECT_EQ(storing_then_loading(full_fence, compiler_fence), all_four);
  EXPECT_EQ(storing_then_loading(membarrier, [] {}), all_four);
}

TEST(Model, StoresToOneWordComeInAnyOrderButNeverGoBack) {
  const Outcomes seen =
      outcomes_of({[] { return write(x, 1); }, [] { return write(x, 2); }, [] { return read_both(x, x); }});
  EXPECT_EQ(seen, (Outcomes{"00", "01", "02", "11", "12", "21", "22"}));
}

TEST(Model, ReadersMayDisagreeOnTheOrderOfIndependentStores) {
  const Outcomes seen =
      outcomes_of({[] { return read_both(x, y, acquire); }, [] { return read_both(y, x, acquire); },
                   [] { return write(x, 1, release); }, [] { return write(y, 1, release); }});
  EXPECT_EQ(seen.size(), 16U);
}

TEST(Model, NoIncrementIsLost) {
  const Body increment = [] {
    return std::to_string(memory::update(word(x), relaxed, [](Value value) { return value + 1; }));
  };
  EXPECT_EQ(outcomes_of({increment, increment, increment}),
            (Outcomes{"012", "021", "102", "120", "201", "210"}));
}

}  // namespace
}  // namespace tessera::interleaving
