// What the ranks of a split have chosen, in a form whose size does not grow with them where ranks and keys
// are evenly spaced, as in the rows, columns and hosts of a job.
#pragma once

#include <map>
#include <vector>

#include "engine/objects/group/group.hpp"

namespace tessera {

// Evenly spaced ranks with evenly spaced keys.
struct KeyedRun {
  std::int32_t first = 0;
  std::int32_t first_key = 0;
  std::int32_t count = 1;
  std::int32_t stride = 0;
  std::int64_t key_stride = 0;
};

using KeyedRuns = std::vector<KeyedRun>;  // Their ranks ascend.
using Colours = std::map<std::int32_t, KeyedRuns>;

// The ranks of `higher` are above all those of `lower`.
void append(KeyedRuns& lower, const KeyedRun& higher);
void append(Colours& lower, const Colours& higher);

// The members of `from` among the runs, by key and then by rank. In the runs, the first member of `from` has
// the rank `offset`.
Ref<Group> group_of(const KeyedRuns& runs, const Group& from, Rank offset);

}  // namespace tessera
