// The bootstrap collectives. They go through no coll component, and are for what must work before any is
// chosen or after all are gone.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "engine/objects/communicator/communicator.hpp"

namespace tessera {

// Combines the text of a range of ranks with that of the next higher range.
using Merge = std::function<std::string(std::string lower, const std::string& higher)>;

// Combines the texts of all ranks. Only the root gets the whole result, in which the root's own text comes
// first.
std::string gather_texts(Communicator& communicator, std::string own, const Merge& merge, Rank root = 0);

// Gives every rank the text of the root.
std::string broadcast_text(Communicator& communicator, std::string text, Rank root = 0);

// Combines the texts of all ranks as `gather_texts` does, and hands each rank what concerns it. `select`
// takes the text that a rank has got, and cuts it down for one child in the tree, whose subtree had
// contributed `given`.
using Select = std::function<std::string(const std::string& got, const std::string& given)>;
std::string gather_and_select(Communicator& communicator, std::string own, const Merge& merge,
                              const Select& select);

// Gives each member the texts of all members, in their order. `members` must ascend, and only they call this.
std::string concatenate_texts(Communicator& communicator, std::span<const Rank> members, std::string own);

// Exchanges texts with one peer, in bootstrap traffic. The tag is not negative. Revoking `own_group`, whose
// leader the caller is, ends the exchange too.
std::string exchange_texts(Communicator& communicator, Rank peer, Tag tag, const std::string& text,
                           const Communicator& own_group);

}  // namespace tessera
