// The values that ranks have put: those of this host, and those that have passed through it. A value comes
// with the others of its key and host, and crosses each link of the tree once, however many ranks get it.
#pragma once

#include <map>
#include <tuple>

#include "tools/mpiexec/tree/tree.hpp"

namespace tessera::launcher {

class Store {
 public:
  explicit Store(Tree& tree) : tree_(tree) {}

  void put(const Request& put) { add(bucket_of(put, tree_.self()), put.asker.rank, put.value); }

  // Answers a get, or passes it on. Returns false if its owner is on this host, and has not put the value.
  bool serve(const AskOwner& question);
  void take(OwnersValues& answer);

  void forget(JobNumber job);

 private:
  // The values of one key on one host.
  struct Bucket {
    std::map<int, std::string> by_rank;
    std::vector<int> arrivals;              // The ranks, in the order in which their values came.
    std::map<Node, std::size_t> passed_on;  // How many of those each neighbour in the tree has been sent.
  };

  Bucket& bucket_of(const Request& request, Node owner) {
    return buckets_[{request.asker.job, owner, request.round, request.key}];
  }
  static void add(Bucket& bucket, int rank, std::string value);

  Tree& tree_;
  std::map<std::tuple<JobNumber, Node, std::uint32_t, std::string>, Bucket> buckets_;
};

}  // namespace tessera::launcher
