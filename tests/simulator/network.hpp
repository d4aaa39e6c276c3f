// Messages between simulated ranks. It promises no more than message.h does: those between two ranks with one
// tag keep their order, and all others arrive in an order that the seed decides.
#pragma once

#include <tessera/message.h>

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <random>
#include <unordered_map>
#include <vector>

#include "tests/simulator/placement.hpp"

namespace tessera::simulator {

struct Traffic {
  struct Amount {
    int rounds = 0;  // The most such messages in any chain of messages that wait for each other.
    std::int64_t messages = 0;
    std::int64_t bytes = 0;
  };

  Amount all;
  Amount between_hosts;
  std::int64_t most_bytes_of_one_rank = 0;  // Sent and received.
};

// Takes one of some things that could happen next.
template <class T>
T take_any(std::vector<T>& things, std::mt19937_64& random, bool prefer_newest) {
  if (!prefer_newest || random() % 16 == 0) std::swap(things[random() % things.size()], things.back());
  const T taken = things.back();
  things.pop_back();
  return taken;
}

class Network {
 public:
  struct Route {
    int context;
    int from;  // Ranks in the job.
    int to;
    int tag;
    bool operator==(const Route&) const = default;
  };

  // `wake` is told each rank whose request completes. By the seed, sends complete at once, or only when
  // matched, or some of each.
  Network(const Placement& placement, std::uint64_t seed, std::function<void(int)> wake);

  // As in message.h.
  tessera_request* send(const Route& route, const tessera_buffer& buffer);
  tessera_request* receive(const Route& route, const tessera_buffer& buffer);
  int finish(tessera_request* request);

  std::size_t in_flight() const { return in_flight_.size(); }
  void deliver_one(bool prefer_newest);
  bool has_unmatched() const { return !channels_.empty(); }

  // Since the last call.
  Traffic take_traffic();

 private:
  // The longest chains of messages that lead up to an event.
  struct Depth {
    int all = 0;
    int between_hosts = 0;
  };

  struct Transfer;

  struct Channel {
    std::list<std::shared_ptr<Transfer>> sends;
    std::list<std::shared_ptr<Transfer>> receives;
    int arrived = 0;  // How many of the sends, from the first.
  };

  struct HashRoute {
    std::size_t operator()(const Route& route) const;
  };

  void count(const Route& route, Transfer& message);
  void match(const Route& route);

  const Placement& placement_;
  std::mt19937_64 random_;
  unsigned eager_halves_;  // How many of every two sends are eager, on average.
  std::function<void(int)> wake_;
  std::unordered_map<Route, Channel, HashRoute> channels_;
  std::vector<Route> in_flight_;
  std::vector<Depth> depths_;
  std::vector<std::int64_t> bytes_by_rank_;
  Traffic traffic_;
};

}  // namespace tessera::simulator
