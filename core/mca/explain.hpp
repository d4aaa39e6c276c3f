// Collects what --explain prints: which components ran, and why the others did not.
// Each call searches a list, so record a fact when it first becomes true, and not once per message.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tessera::explain {

void used(std::string_view framework, std::string_view component);
void note(std::string_view framework, std::string_view text);
void note(std::string_view framework, std::string_view component, std::string_view text);

// The loader records these two. A framework may give a better reason than "outranked" by calling `lost`.
void opened(std::string_view framework, std::string_view component, int priority);
void lost(std::string_view framework, std::string_view component, std::string_view reason);

// For an error's message: what the component has noted, with semicolons between.
std::string notes_of(std::string_view framework, std::string_view component);

// One thing that some rank has learnt. Ranks mostly learn the same, so equal facts are kept once.
struct Fact {
  enum class Kind : std::uint8_t { used, opened, lost, note };

  Kind kind;
  std::string framework;
  std::string component;  // Empty for a note on the whole framework.
  std::string text;       // For `opened`, the priority.

  bool operator==(const Fact&) const = default;
};

void record(Fact fact);
std::vector<Fact> facts();
void clear();  // For tests.

}  // namespace tessera::explain
