#include "core/report/explain.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "core/base/immortal.hpp"
#include "core/base/text.hpp"
#include "core/report/messages.hpp"

namespace tessera::explain {
namespace {

// One thing that some rank learnt. Ranks mostly learn the same, so equal facts are kept once.
struct Fact {
  std::string kind;  // "used", "opened", "lost" or "note"
  std::string framework;
  std::string component;  // Empty for a note on the whole framework.
  std::string text;       // For "opened", the priority.
};

constinit std::mutex mutex;

std::vector<Fact>& facts() {
  static Immortal<std::vector<Fact>> instance;
  return *instance;
}

void record(std::string_view kind, std::string_view framework, std::string_view component,
            std::string_view text) {
  const std::lock_guard guard(mutex);
  for (const Fact& fact : facts())
    if (fact.kind == kind && fact.framework == framework && fact.component == component && fact.text == text)
      return;
  facts().push_back({std::string(kind), std::string(framework), std::string(component), std::string(text)});
}

// All that is known of one component.
struct Story {
  std::string name;
  bool used = false;
  std::optional<std::int64_t> priority;  // As the lowest rank that opened it saw it.
  std::vector<std::string> reasons;
  std::vector<std::string> notes;
};

std::vector<Story> stories_of(std::string_view framework) {
  std::vector<Story> stories;
  for (const Fact& fact : facts()) {
    if (fact.framework != framework) continue;
    const auto found = std::ranges::find(stories, fact.component, &Story::name);
    Story& story = found == stories.end() ? stories.emplace_back() : *found;
    story.name = fact.component;
    if (fact.kind == "used") story.used = true;
    if (fact.kind == "opened" && !story.priority) story.priority = mca::to_integer(fact.text);
    if (fact.kind == "lost") story.reasons.push_back(fact.text);
    if (fact.kind == "note") story.notes.push_back(fact.text);
  }
  std::ranges::sort(stories, [](const Story& left, const Story& right) {
    return left.priority != right.priority ? left.priority > right.priority : left.name < right.name;
  });
  return stories;
}

std::string why_it_lost(const Story& story, bool below_a_winner) {
  std::string reason = mca::join(story.reasons, "; elsewhere ");
  if (reason.empty()) {
    reason = below_a_winner ? "outranked, or had nothing to do" : "had nothing to do";
    if (!story.notes.empty()) reason = "not chosen";
    if (story.priority) reason += fmt::format(" (priority {})", *story.priority);
  }
  return story.notes.empty() ? reason : reason + ": " + mca::join(story.notes, "; ");
}

std::string report_on(std::string_view framework) {
  const std::vector<Story> stories = stories_of(framework);
  if (stories.empty()) return {};
  std::string winners, losers, notes;
  for (const Story& story : stories) {
    if (story.name.empty()) {
      for (const std::string& note : story.notes) notes += fmt::format("  {}\n", note);
    } else if (story.used) {
      winners += ' ' + story.name;
      for (const std::string& note : story.notes) notes += fmt::format("  {}: {}\n", story.name, note);
    } else {
      losers += fmt::format("  {}: {}\n", story.name, why_it_lost(story, !winners.empty()));
    }
  }
  return fmt::format("{}:{}\n{}{}", framework, winners.empty() ? " none" : winners, losers, notes);
}

}  // namespace

void used(std::string_view framework, std::string_view component) {
  record("used", framework, component, {});
}

void note(std::string_view framework, std::string_view text) { record("note", framework, {}, text); }

void note(std::string_view framework, std::string_view component, std::string_view text) {
  record("note", framework, component, text);
}

void opened(std::string_view framework, std::string_view component, int priority) {
  {
    // It may have been passed over as not needed before.
    const std::lock_guard guard(mutex);
    std::erase_if(facts(), [&](const Fact& fact) {
      return fact.kind == "lost" && fact.framework == framework && fact.component == component;
    });
  }
  record("opened", framework, component, std::to_string(priority));
}

std::string notes_of(std::string_view framework, std::string_view component) {
  const std::lock_guard guard(mutex);
  for (const Story& story : stories_of(framework))
    if (story.name == component) return mca::join(story.notes, "; ");
  return {};
}

void lost(std::string_view framework, std::string_view component, std::string_view reason) {
  record("lost", framework, component, reason);
}

std::string serialise() {
  const std::lock_guard guard(mutex);
  std::string text;
  for (const Fact& fact : facts())
    text += mca::encode_record({{fact.kind, fact.framework, fact.component, fact.text}});
  return text;
}

void merge(std::string_view serialised) {
  for (const std::string_view line : mca::split(serialised, '\n'))
    if (const std::vector<std::string> fields = mca::decode_record(line); fields.size() == 4)
      record(fields[0], fields[1], fields[2], fields[3]);
}

std::string report() {
  const std::lock_guard guard(mutex);
  std::vector<std::string_view> frameworks{"pmi", "btl", "coll", "bcol"};
  for (const Fact& fact : facts())
    if (std::ranges::count(frameworks, fact.framework) == 0) frameworks.emplace_back(fact.framework);
  std::string text;
  for (const std::string_view framework : frameworks) text += report_on(framework);
  return text;
}

void print() { write_to_stderr(report()); }

void clear() {
  const std::lock_guard guard(mutex);
  facts() = std::vector<Fact>();
}

}  // namespace tessera::explain
