// What the processes of an agreement tell each other.
#pragma once

#include <set>
#include <string>

#include "engine/comm/context.hpp"

namespace tessera::fault {

struct Note {
  enum class Kind : std::uint32_t { ballot, question, verdict };

  struct Head {
    Kind kind;
    std::uint32_t number;       // Counts the communicator's agreements.
    std::uint32_t oldest_open;  // Nobody who has had a say still needs a verdict from before this.
    std::uint32_t dead;
    int flags[2];
    ContextBlock contexts;
  };

  // The text is a Head, then ranks: `dead` of them that are dead, and then those that are acknowledged.
  static Note parse(const std::string& text);
  std::string text() const;

  void merge(const Note& ballot);

  Head head;
  std::set<Rank> dead;
  std::set<Rank> acknowledged;
};

}  // namespace tessera::fault
