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

std::string sites_of(const Caller& first, const Caller& second) {
  std::string lines;
  for (const Caller* who : {&first, &second})
    if (who->site[0] != '\0') lines += "\n  " + name_of(*who) + " in " + who->site;
  return lines;
}

std::string text_of(const Amount& amount) {
  return to_string(amount.count) + " x " + amount.type + " (" + to_string(amount.bytes) + " bytes)";
}

std::string root_text(Rank root) {
  if (root == MPI_ROOT) return "MPI_ROOT";
  return root == MPI_PROC_NULL ? "MPI_PROC_NULL" : to_string(root);
}

// Names the first rank that is not with the majority. Of equally common values, the lowest rank's counts.
std::string first_mismatch(const char* subject, const std::vector<RankValue>& values) {
  std::map<std::string, std::vector<const RankValue*>> by_key;
  for (const RankValue& value : values) {
    std::vector<const RankValue*>& alike = by_key[value.key];
    if (alike.empty() || alike.back()->who.process != value.who.process) alike.push_back(&value);
  }
  if (by_key.size() < 2) return "";

  const std::vector<const RankValue*>* majority = &by_key[values.front().key];
  for (const RankValue& value : values)
    if (by_key[value.key].size() > majority->size()) majority = &by_key[value.key];
  const RankValue& usual = *majority->front();
  const RankValue& odd = *std::find_if(values.begin(), values.end(),
                                       [&](const RankValue& value) { return value.key != usual.key; });

  std::string text = std::string{subject} + " differs: " + name_of(odd.who) + " " + odd.words + ", but " +
                     name_of(usual.who) + " " + usual.words;
  if (majority->size() == 2) text += ", as does 1 other";
  if (majority->size() > 2) text += ", as do " + to_string(majority->size() - 1) + " others";
  return text + sites_of(odd.who, usual.who);
}

std::string judge_calls(std::span<const CallSummary> summaries) {
  std::vector<RankValue> values;
  for (const CallSummary& summary : summaries)
    values.push_back(
        {summary.who, summary.name + to_string(summary.operation), std::string{"calls "} + summary.name});
  return first_mismatch("the call", values);
}

std::string judge_roots_across(std::span<const CallSummary> summaries, Rank group_size) {
  const auto root = std::find_if(summaries.begin(), summaries.end(),
                                 [](const CallSummary& summary) { return summary.root == MPI_ROOT; });
  if (root == summaries.end()) return "no rank passes MPI_ROOT as root";
  const bool root_is_in_first = root - summaries.begin() < group_size;
  for (auto summary = summaries.begin(); summary != summaries.end(); ++summary) {
    const bool is_beside_root = (summary - summaries.begin() < group_size) == root_is_in_first;
    const Rank right = is_beside_root ? MPI_PROC_NULL : root->who.rank;
    if (summary != root && summary->root != right) {
      return "the root differs: " + name_of(summary->who) + " passes root " + root_text(summary->root) +
             ", but must pass " + root_text(right) + ", since " + name_of(root->who) + " passes MPI_ROOT" +
             sites_of(summary->who, root->who);
    }
  }
  return "";
}

std::string judge_roots(std::span<const CallSummary> summaries, Rank group_size) {
  if (!plugin::is_rooted(summaries.front().operation)) return "";
  if (summaries.front().who.is_inter != 0) return judge_roots_across(summaries, group_size);
  std::vector<RankValue> values;
  for (const CallSummary& summary : summaries)
    values.push_back({summary.who, to_string(summary.root), "passes root " + to_string(summary.root)});
  return first_mismatch("the root", values);
}

std::string judge_operators(std::span<const CallSummary> summaries) {
  std::vector<RankValue> values;
  for (const CallSummary& summary : summaries)
    if (summary.op[0] != '\0')
      values.push_back({summary.who, summary.op, std::string{"passes "} + summary.op});
  return first_mismatch("the operator", values);
}

// Sizes are compared apart from signatures, as packed data has only a size.
std::string judge_amounts(std::span<const CallSummary> summaries) {
  std::vector<RankValue> sizes;
  std::vector<RankValue> signatures;
  for (const CallSummary& summary : summaries) {
    const auto add = [&](const Amount& amount, const char* verb) {
      if (!amount.is_significant()) return;
      const std::string words = verb + text_of(amount);
      sizes.push_back({summary.who, to_string(amount.bytes), words});
      if (amount.signature != 0) signatures.push_back({summary.who, to_string(amount.signature), words});
    };
    const bool has_both = summary.sent.is_significant() && summary.received.is_significant();
    add(summary.sent, has_both ? "sends " : "passes ");
    add(summary.received, has_both ? "expects " : "passes ");
  }
  const std::string text = first_mismatch("the type signature", sizes);
  return text.empty() ? first_mismatch("the type signature", signatures) : text;
}

}  // namespace

std::string judge(std::span<const CallSummary> summaries, Rank group_size) {
  std::string text = judge_calls(summaries);
  if (text.empty()) text = judge_roots(summaries, group_size);
  if (text.empty()) text = judge_operators(summaries);
  if (text.empty()) text = judge_amounts(summaries);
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
         name_of(expected.who) + " expects " + text_of(expected.amount) + " from it" +
         sites_of(sent.who, expected.who);
}

}  // namespace tessera::check
