#include "judgement.hpp"

#include <algorithm>
#include <map>
#include <vector>

namespace tessera::check {
namespace {

using std::to_string;

// One rank's value for one argument. Ranks agree if their keys are equal.
struct RankValue {
  Caller who;
  std::string key;
  std::string words;  // "passes root 1"
};

std::string name_of(const Caller& who) {
  std::string in_job = "rank " + to_string(static_cast<std::uint32_t>(who.process)) + " of the job";
  if (who.is_inter != 0) return in_job;
  const std::string name = "rank " + to_string(who.rank);
  return who.process == static_cast<tessera_process>(who.rank) ? name : name + " (" + in_job + ")";
}

std::string text_of(const Amount& amount) {
  return to_string(amount.count) + " x " + amount.type + " (" + to_string(amount.bytes) + " bytes)";
}

std::string root_text(Rank root) {
  if (root == MPI_ROOT) return "MPI_ROOT";
  return root == MPI_PROC_NULL ? "MPI_PROC_NULL" : to_string(root);
}

// Names the first rank that is not with the majority. Of equally common values, the lowest rank's counts.
std::string first_mismatch(const char* subject, const std::vector<RankValue>& votes) {
  std::map<std::string, std::vector<const RankValue*>> parties;
  for (const RankValue& vote : votes) {
    std::vector<const RankValue*>& party = parties[vote.key];
    if (party.empty() || party.back()->who.process != vote.who.process) party.push_back(&vote);
  }
  if (parties.size() < 2) return "";

  const std::vector<const RankValue*>* majority = &parties[votes.front().key];
  for (const RankValue& vote : votes)
    if (parties[vote.key].size() > majority->size()) majority = &parties[vote.key];
  const RankValue& usual = *majority->front();
  const RankValue& odd =
      *std::find_if(votes.begin(), votes.end(), [&](const RankValue& vote) { return vote.key != usual.key; });

  std::string text = std::string{subject} + " differs: " + name_of(odd.who) + " " + odd.words + ", but " +
                     name_of(usual.who) + " " + usual.words;
  if (majority->size() == 2) text += ", as does 1 other";
  if (majority->size() > 2) text += ", as do " + to_string(majority->size() - 1) + " others";
  return text;
}

std::string judge_calls(std::span<const CallSummary> claims) {
  std::vector<RankValue> votes;
  for (const CallSummary& claim : claims)
    votes.push_back({claim.who, claim.name + to_string(claim.operation), std::string{"calls "} + claim.name});
  return first_mismatch("the call", votes);
}

std::string judge_roots_across(std::span<const CallSummary> claims, Rank group_size) {
  const auto root = std::find_if(claims.begin(), claims.end(),
                                 [](const CallSummary& claim) { return claim.root == MPI_ROOT; });
  if (root == claims.end()) return "no rank passes MPI_ROOT as root";
  const bool root_is_in_first = root - claims.begin() < group_size;
  for (auto claim = claims.begin(); claim != claims.end(); ++claim) {
    const bool is_beside_root = (claim - claims.begin() < group_size) == root_is_in_first;
    const Rank right = is_beside_root ? MPI_PROC_NULL : root->who.rank;
    if (claim != root && claim->root != right) {
      return "the root differs: " + name_of(claim->who) + " passes root " + root_text(claim->root) +
             ", but must pass " + root_text(right) + ", since " + name_of(root->who) + " passes MPI_ROOT";
    }
  }
  return "";
}

std::string judge_roots(std::span<const CallSummary> claims, Rank group_size) {
  if (!is_rooted(claims.front().operation)) return "";
  if (claims.front().who.is_inter != 0) return judge_roots_across(claims, group_size);
  std::vector<RankValue> votes;
  for (const CallSummary& claim : claims)
    votes.push_back({claim.who, to_string(claim.root), "passes root " + to_string(claim.root)});
  return first_mismatch("the root", votes);
}

std::string judge_operators(std::span<const CallSummary> claims) {
  std::vector<RankValue> votes;
  for (const CallSummary& claim : claims)
    if (claim.op[0] != '\0') votes.push_back({claim.who, claim.op, std::string{"passes "} + claim.op});
  return first_mismatch("the operator", votes);
}

// Sizes are compared apart from signatures, as packed data has only a size.
std::string judge_amounts(std::span<const CallSummary> claims) {
  std::vector<RankValue> sizes;
  std::vector<RankValue> signatures;
  for (const CallSummary& claim : claims) {
    const auto add = [&](const Amount& amount, const char* verb) {
      if (!amount.is_significant()) return;
      const std::string words = verb + text_of(amount);
      sizes.push_back({claim.who, to_string(amount.bytes), words});
      if (amount.signature != 0) signatures.push_back({claim.who, to_string(amount.signature), words});
    };
    const bool has_both = claim.sent.is_significant() && claim.received.is_significant();
    add(claim.sent, has_both ? "sends " : "passes ");
    add(claim.received, has_both ? "expects " : "passes ");
  }
  const std::string text = first_mismatch("the type signature", sizes);
  return text.empty() ? first_mismatch("the type signature", signatures) : text;
}

}  // namespace

std::string judge(std::span<const CallSummary> claims, Rank group_size) {
  std::string text = judge_calls(claims);
  if (text.empty()) text = judge_roots(claims, group_size);
  if (text.empty()) text = judge_operators(claims);
  if (text.empty()) text = judge_amounts(claims);
  return text;
}

std::string judge(std::span<const Finding> findings, Rank) {
  for (const Finding& finding : findings)
    if (finding.text[0] != '\0') return finding.text;
  return "";
}

std::string judge_pair(const BlockSignature& sent, const BlockSignature& expected) {
  if (sent.amount.matches(expected.amount)) return "";
  return "the type signature differs: " + name_of(sent.who) + " sends " + text_of(sent.amount) + ", but " +
         name_of(expected.who) + " expects " + text_of(expected.amount) + " from it";
}

}  // namespace tessera::check
