#include "communicator.hpp"

#include <algorithm>
#include <numeric>

#include "report.hpp"

namespace generator {
namespace {

int position(const std::vector<int>& processes, int process) {
  return static_cast<int>(std::ranges::find(processes, process) - processes.begin());
}

// Colours and keys for a split, which every rank knows of every process.
struct Colouring {
  std::uint64_t seed;
  int colours;
  bool leaves_some_out;

  int colour(int process) const {
    Random random{mix(seed, process)};
    return leaves_some_out && random.one_in(4) ? MPI_UNDEFINED : random.below(colours);
  }
  int key(int process) const { return Random{mix(~seed, process)}.between(-2, 2); }

  std::vector<int> select(std::vector<int> processes, int wanted) const {
    std::erase_if(processes, [&](int process) { return colour(process) != wanted; });
    std::ranges::stable_sort(processes, {}, [&](int process) { return key(process); });
    return processes;
  }
};

Communicator duplicate(const Communicator& parent, Dice& dice) {
  Communicator child = parent;
  if (dice.shared.one_in(2)) {
    MPI_Comm_dup(parent.handle, &child.handle);
  } else {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm_idup(parent.handle, &child.handle, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  return child;
}

Communicator split_by(const Communicator& parent, const Colouring& colouring) {
  const int colour = colouring.colour(parent.me);
  Communicator child{.me = parent.me,
                     .local = colouring.select(parent.local, colour),
                     .remote = colouring.select(parent.remote, colour)};
  MPI_Comm_split(parent.handle, colour, colouring.key(parent.me), &child.handle);
  expect_equal("whether a split gives a communicator", child.exists(),
               colour != MPI_UNDEFINED && child.is_inter() == parent.is_inter());
  return child;
}

Communicator split(const Communicator& parent, Dice& dice) {
  return split_by(parent, {dice.shared.next(), dice.shared.between(1, 2), dice.shared.one_in(3)});
}

Communicator from_group(const Communicator& parent, Dice& dice) {
  Communicator child{.me = parent.me, .local = {}, .remote = {}};
  std::vector<int> ranks = dice.shared.permutation(parent.local.size());
  if (ranks.size() > 1 && dice.shared.one_in(2)) ranks.pop_back();
  for (const int rank : ranks) child.local.push_back(parent.local[rank]);
  const bool is_member = child.is_peer(child.me);

  MPI_Group whole = MPI_GROUP_NULL;
  MPI_Group part = MPI_GROUP_NULL;
  MPI_Comm_group(parent.handle, &whole);
  MPI_Group_incl(whole, static_cast<int>(ranks.size()), ranks.data(), &part);
  if (dice.shared.one_in(2))
    MPI_Comm_create(parent.handle, part, &child.handle);
  else if (is_member)
    MPI_Comm_create_group(parent.handle, part, 0, &child.handle);
  MPI_Group_free(&part);
  MPI_Group_free(&whole);
  expect_equal("whether a group gives a communicator", child.exists(), is_member);
  return child;
}

Communicator join_halves(const Communicator& parent, Dice& dice) {
  const Colouring colouring{dice.shared.next(), 2, false};
  Communicator half = split_by(parent, colouring);
  Communicator child = half;
  child.remote = colouring.select(parent.local, 1 - colouring.colour(parent.me));
  if (child.remote.empty()) return half;

  // The leaders' messages could meet the wildcard receives that are pending on the parent.
  Communicator bridge = duplicate(parent, dice);
  MPI_Intercomm_create(half.handle, 0, bridge.handle, bridge.rank_of_peer(child.remote[0]), 0, &child.handle);
  MPI_Comm_free(&bridge.handle);
  MPI_Comm_free(&half.handle);
  return child;
}

Communicator merge(const Communicator& parent, Dice& dice) {
  const bool is_high = parent.is_peer(parent.random_member(dice.shared));
  Communicator child{.me = parent.me, .local = is_high ? parent.remote : parent.local, .remote = {}};
  for (const int process : is_high ? parent.local : parent.remote) child.local.push_back(process);
  MPI_Intercomm_merge(parent.handle, is_high, &child.handle);
  return child;
}

void expect_members(int (*group_of)(MPI_Comm, MPI_Group*), MPI_Comm handle, const std::vector<int>& members) {
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group everyone = MPI_GROUP_NULL;
  group_of(handle, &group);
  MPI_Comm_group(MPI_COMM_WORLD, &everyone);
  int size = 0;
  MPI_Group_size(group, &size);
  expect_equal("the size of a group", size, std::ssize(members));
  for (int rank = 0; rank < size; ++rank) {
    int process = 0;
    MPI_Group_translate_ranks(group, 1, &rank, everyone, &process);
    expect_equal("a member of a group", process, members[rank]);
  }
  MPI_Group_free(&everyone);
  MPI_Group_free(&group);
}

}  // namespace

int Communicator::rank() const { return position(local, me); }

int Communicator::rank_of_peer(int process) const { return position(peers(), process); }

int Communicator::random_member(Random& shared) const {
  std::vector<int> members = local;
  members.insert(members.end(), remote.begin(), remote.end());
  std::ranges::sort(members);
  return members[shared.below(members.size())];
}

int Communicator::random_peer_of(Random& shared, int process) const {
  const std::vector<int>& candidates = is_peer(process) ? local : remote;
  return candidates[shared.below(candidates.size())];
}

Communicator world() {
  Communicator world;
  world.handle = MPI_COMM_WORLD;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &world.me);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  world.local.resize(size);
  std::iota(world.local.begin(), world.local.end(), 0);
  return world;
}

Communicator derive(const Communicator& parent, Dice& dice) {
  const auto make = parent.is_inter() ? dice.shared.pick({duplicate, split, merge})
                                      : dice.shared.pick({duplicate, split, from_group, join_halves});
  Communicator child = make(parent, dice);
  if (!child.exists()) return {};

  child.name = mix(dice.shared.next(), child.random_member(dice.shared));
  expect_members(MPI_Comm_group, child.handle, child.local);
  if (child.is_inter()) expect_members(MPI_Comm_remote_group, child.handle, child.remote);
  return child;
}

}  // namespace generator
