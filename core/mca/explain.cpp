#include "core/mca/explain.hpp"

#include <algorithm>
#include <mutex>

#include "core/base/immortal.hpp"
#include "core/base/text.hpp"

namespace tessera::explain {
namespace {

using Kind = Fact::Kind;

constinit std::mutex mutex;

std::vector<Fact>& recorded() {
  static Immortal<std::vector<Fact>> instance;
  return *instance;
}

void record(Kind kind, std::string_view framework, std::string_view component, std::string_view text) {
  explain::record({kind, std::string(framework), std::string(component), std::string(text)});
}

}  // namespace

void record(Fact fact) {
  const std::lock_guard guard(mutex);
  if (std::ranges::count(recorded(), fact) == 0) recorded().push_back(std::move(fact));
}

std::vector<Fact> facts() {
  const std::lock_guard guard(mutex);
  return recorded();
}

void used(std::string_view framework, std::string_view component) {
  record(Kind::used, framework, component, {});
}

void note(std::string_view framework, std::string_view text) { record(Kind::note, framework, {}, text); }

void note(std::string_view framework, std::string_view component, std::string_view text) {
  record(Kind::note, framework, component, text);
}

void opened(std::string_view framework, std::string_view component, int priority) {
  record(Kind::opened, framework, component, std::to_string(priority));
  // An earlier selection may have skipped the component as not needed.
  const std::lock_guard guard(mutex);
  std::erase_if(recorded(), [&](const Fact& fact) {
    return fact.kind == Kind::lost && fact.framework == framework && fact.component == component;
  });
}

void lost(std::string_view framework, std::string_view component, std::string_view reason) {
  record(Kind::lost, framework, component, reason);
}

std::string notes_of(std::string_view framework, std::string_view component) {
  std::vector<std::string> notes;
  for (const Fact& fact : facts())
    if (fact.kind == Kind::note && fact.framework == framework && fact.component == component)
      notes.push_back(fact.text);
  return mca::join(notes, "; ");
}

void clear() {
  const std::lock_guard guard(mutex);
  recorded() = std::vector<Fact>();
}

}  // namespace tessera::explain
