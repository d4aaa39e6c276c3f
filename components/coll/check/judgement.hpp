// Finds the rank that differs. These are pure functions; each returns an empty text if all is well.
#pragma once

#include <span>
#include <string>

#include "claim.hpp"

namespace tessera::check {

// On an intercommunicator the first `group_size` claims are of one group, and the rest of the other.
std::string judge_claims(std::span<const CallSummary> claims, Rank group_size);

std::string judge_pair(const BlockSignature& sent, const BlockSignature& expected);

}  // namespace tessera::check
