// What the processes of an agreement tell each other.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "engine/objects/communicator/context.hpp"

namespace tessera::fault {

struct Note {
  enum class Kind : std::uint32_t { ballot, question, verdict, receipt, release };

  struct Head {
    Kind kind;
    std::uint32_t dead = 0;
    std::uint64_t number;                  // Counts the communicator's agreements.
    std::uint64_t oldest_open = 0;         // Nobody who has had a say still needs a verdict from before this.
    std::int64_t decider = MPI_UNDEFINED;  // Of a verdict: the rank that wants receipts for it, if any.
    int flags[2] = {~0, ~0};
    ContextBlock contexts{};
  };

  // The text is a Head, then ranks: `dead` of them that are dead, and then those that are acknowledged.
  static Note parse(std::string_view text);
  std::string text() const;

  void merge(const Note& ballot);

  Head head;
  std::set<Rank> dead{};
  std::set<Rank> acknowledged{};
};

}  // namespace tessera::fault
