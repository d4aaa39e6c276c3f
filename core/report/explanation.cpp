#include "core/report/explanation.hpp"

#include <algorithm>
#include <tessera/serialise.hpp>

#include "core/base/text.hpp"
#include "core/mca/catalogue.hpp"
#include "core/os/messages.hpp"

namespace tessera::explain {
namespace {

// All that is known of one component.
struct Summary {
  std::string name;
  bool used = false;
  std::optional<std::int64_t> priority;  // As the lowest rank that opened it saw it.
  std::vector<std::string> reasons;
  std::vector<std::string> notes;
};

std::vector<Summary> summaries_of(std::string_view framework) {
  std::vector<Summary> summaries;
  for (const Fact& fact : facts()) {
    if (fact.framework != framework) continue;
    const auto found = std::ranges::find(summaries, fact.component, &Summary::name);
    Summary& summary = found == summaries.end() ? summaries.emplace_back() : *found;
    summary.name = fact.component;
    if (fact.kind == Fact::Kind::used) summary.used = true;
    if (fact.kind == Fact::Kind::opened && !summary.priority) summary.priority = mca::to_integer(fact.text);
    if (fact.kind == Fact::Kind::lost) summary.reasons.push_back(fact.text);
    if (fact.kind == Fact::Kind::note) summary.notes.push_back(fact.text);
  }
  std::ranges::sort(summaries, [](const Summary& left, const Summary& right) {
    return left.priority != right.priority ? left.priority > right.priority : left.name < right.name;
  });
  return summaries;
}

std::string why_it_lost(const Summary& summary, bool below_a_winner) {
  std::string reason = mca::join(summary.reasons, "; elsewhere ");
  if (reason.empty()) {
    reason = below_a_winner ? "outranked, or had nothing to do" : "had nothing to do";
    if (!summary.notes.empty()) reason = "not chosen";
    if (summary.priority) reason += fmt::format(" (priority {})", *summary.priority);
  }
  return summary.notes.empty() ? reason : reason + ": " + mca::join(summary.notes, "; ");
}

std::string report_on(std::string_view framework) {
  const std::vector<Summary> summaries = summaries_of(framework);
  if (summaries.empty()) return {};
  std::string winners, losers, notes;
  for (const Summary& summary : summaries) {
    if (summary.name.empty()) {
      for (const std::string& note : summary.notes) notes += fmt::format("  {}\n", note);
    } else if (summary.used) {
      winners += ' ' + summary.name;
      for (const std::string& note : summary.notes) notes += fmt::format("  {}: {}\n", summary.name, note);
    } else {
      losers += fmt::format("  {}: {}\n", summary.name, why_it_lost(summary, !winners.empty()));
    }
  }
  return fmt::format("{}:{}\n{}{}", framework, winners.empty() ? " none" : winners, losers, notes);
}

}  // namespace

std::string serialise() { return plugin::serialise(facts()); }

void merge(std::string_view serialised) {
  for (Fact& fact : plugin::deserialise<std::vector<Fact>>(serialised).value_or(std::vector<Fact>{}))
    record(std::move(fact));
}

std::string report() {
  std::vector<std::string> frameworks(std::begin(mca::basic_frameworks), std::end(mca::basic_frameworks));
  for (const Fact& fact : facts())
    if (std::ranges::count(frameworks, fact.framework) == 0) frameworks.emplace_back(fact.framework);
  std::string text;
  for (const std::string_view framework : frameworks) text += report_on(framework);
  return text;
}

void print() { write_to_stderr(report()); }

}  // namespace tessera::explain
