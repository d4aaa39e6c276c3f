#pragma once

#include <cstdint>

#include "engine/objects/communicator/context.hpp"

namespace tessera {

// What a message is matched by. In a receive's pattern, source and tag may be wildcards.
struct Envelope {
  ContextId context{};
  Rank source = 0;
  Tag tag{};

  bool operator==(const Envelope&) const = default;
};

inline bool matches(const Envelope& pattern, const Envelope& message) {
  return pattern.context == message.context && (pattern.tag == message.tag || pattern.tag == any_tag) &&
         (pattern.source == message.source || pattern.source == MPI_ANY_SOURCE);
}

// Which wildcards a pattern has: bit 0 for the source and bit 1 for the tag.
using Wildcards = unsigned;
inline constexpr Wildcards wildcard_combinations = 4;

inline Wildcards wildcards_of(const Envelope& pattern) {
  return (pattern.source == MPI_ANY_SOURCE ? 1U : 0U) | (pattern.tag == any_tag ? 2U : 0U);
}

// The one pattern with these wildcards that matches the message.
inline Envelope with_wildcards(const Envelope& message, Wildcards wildcards) {
  return {message.context, (wildcards & 1U) != 0 ? Rank{MPI_ANY_SOURCE} : message.source,
          (wildcards & 2U) != 0 ? any_tag : message.tag};
}

}  // namespace tessera
