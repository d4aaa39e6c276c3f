#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "communicator.hpp"
#include "random.hpp"

namespace generator {

// Communication that begins in one step and ends in a later one, perhaps for several rounds.
//
// All ranks of the communicator make an activity, begin its rounds, end them and destroy it at the same
// points of the script. There it may wait for the others, so no script can deadlock.
class Activity {
 public:
  Activity(const Communicator& communicator, const Dice& dice);
  Activity(const Activity&) = delete;
  virtual ~Activity();

  void begin_round();
  void end_round();

  // Waits for the round's requests in some way and checks the results. A rank may do so early.
  void complete();

  const std::string& name() const { return name_; }
  bool has_rounds_left() const { return round_ + 1 < rounds_; }

  // Otherwise the communicator may be freed while the requests are pending.
  bool needs_communicator() const { return rounds_ > 1; }

 protected:
  virtual void begin() = 0;
  virtual void check() {}  // The requests have completed.
  virtual void end() {}

  MPI_Request* new_request() { return &requests_.emplace_back(MPI_REQUEST_NULL); }

  // Tells the data of this round from that of all other rounds and activities.
  std::uint64_t key(std::uint64_t first, std::uint64_t second = 0) const {
    return mix(mix(mix(key_, round_), first), second);
  }

  const Communicator communicator_;
  Dice dice_;
  std::string name_;
  int rounds_ = 1;
  int round_ = -1;
  std::vector<MPI_Request> requests_;
  std::vector<MPI_Status> statuses_;

 private:
  std::uint64_t key_;
  bool is_complete_ = true;
};

std::unique_ptr<Activity> make_messages(const Communicator& communicator, const Dice& dice);
std::unique_ptr<Activity> make_partitioned(const Communicator& communicator, const Dice& dice);
std::unique_ptr<Activity> make_movement(const Communicator& communicator, const Dice& dice);
std::unique_ptr<Activity> make_reduction(const Communicator& communicator, const Dice& dice);
std::unique_ptr<Activity> make_window(const Communicator& communicator, const Dice& dice);

}  // namespace generator
