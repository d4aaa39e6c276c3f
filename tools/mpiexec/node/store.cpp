#include "tools/mpiexec/node/store.hpp"

namespace tessera::launcher {

void Store::add(Bucket& bucket, int rank, std::string value) {
  if (bucket.by_rank.insert_or_assign(rank, std::move(value)).second) bucket.arrivals.push_back(rank);
}

bool Store::serve(const AskOwner& question) {
  const Request& get = question.request;
  Bucket& bucket = bucket_of(get, question.owner);
  const auto value = bucket.by_rank.find(get.owner);
  if (value == bucket.by_rank.end()) {
    if (question.owner == tree_.self()) return false;
    tree_.send(tree_.next_hop(question.owner), question);
  } else if (question.asker == tree_.self()) {
    tree_.send(tree_.self(), Answer{get.asker.job, get.ticket, TESSERA_REPLY_YES, value->second});
  } else {
    const Node next = tree_.next_hop(question.asker);
    OwnersValues answer{question, {*value}};
    for (std::size_t& sent = bucket.passed_on[next]; sent < bucket.arrivals.size(); ++sent)
      answer.values.insert(*bucket.by_rank.find(bucket.arrivals[sent]));
    tree_.send(next, std::move(answer));
  }
  return true;
}

void Store::take(OwnersValues& answer) {
  Bucket& bucket = bucket_of(answer.question.request, answer.question.owner);
  for (auto& [rank, value] : answer.values) add(bucket, rank, std::move(value));
  serve(answer.question);
}

void Store::forget(JobNumber job) {
  buckets_.erase(buckets_.lower_bound({job, root, 0, ""}), buckets_.lower_bound({job + 1, root, 0, ""}));
}

}  // namespace tessera::launcher
