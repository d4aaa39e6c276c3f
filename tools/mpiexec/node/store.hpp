// The key-value store of a job's ranks on this host, and the gets from any host that wait for a value.
#pragma once

#include <map>
#include <tuple>

#include "tools/mpiexec/tree/protocol.hpp"

namespace tessera::launcher {

class Store {
 public:
  // Returns the gets that had waited for this.
  std::vector<Request> put(const Request& put) {
    const Name name{put.asker.rank, put.round, put.key};
    values_[name] = put.value;
    std::vector<Request> gets;
    while (auto get = waiting_.extract(name)) gets.push_back(std::move(get.mapped()));
    return gets;
  }

  const std::string* find(const Request& get) const {
    const auto found = values_.find(name_of(get));
    return found == values_.end() ? nullptr : &found->second;
  }

  void hold(const Request& get) { waiting_.emplace(name_of(get), get); }

  std::vector<Request> release_all() {
    std::vector<Request> gets;
    for (auto& [name, get] : std::exchange(waiting_, {})) gets.push_back(std::move(get));
    return gets;
  }

 private:
  using Name = std::tuple<int, std::uint32_t, std::string>;  // Owner, round and key.

  static Name name_of(const Request& get) { return {get.owner, get.round, get.key}; }

  std::map<Name, std::string> values_;
  std::multimap<Name, Request> waiting_;
};

}  // namespace tessera::launcher
