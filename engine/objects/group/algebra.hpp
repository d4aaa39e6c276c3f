// Groups made from other groups, whose session they inherit. Bad ranks raise errors that name the parameters
// of the MPI_Group calls.
#pragma once

#include <span>

#include "engine/objects/group/group.hpp"

namespace tessera {

using RankTriplet = int[3];  // First, last and stride.

Ref<Group> include_ranks(const Group& group, std::span<const int> ranks);
Ref<Group> exclude_ranks(const Group& group, std::span<const int> ranks);
Ref<Group> include_ranges(const Group& group, std::span<const RankTriplet> ranges);
Ref<Group> exclude_ranges(const Group& group, std::span<const RankTriplet> ranges);

Ref<Group> group_union(const Group& first, const Group& second);
Ref<Group> group_intersection(const Group& first, const Group& second);
Ref<Group> group_difference(const Group& first, const Group& second);

// MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL.
int compare_groups(const Group& first, const Group& second);

void translate_ranks(const Group& from, std::span<const int> ranks, const Group& to,
                     std::span<int> translated);

}  // namespace tessera
