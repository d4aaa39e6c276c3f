#pragma once

#include <cstdint>

#include "engine/objects/communicator/context.hpp"

namespace tessera {

// What a message is matched by. In a receive's pattern, source and tag may be wildcards.
struct Envelope {
  ContextId context{};
  Rank source = 0;
  Tag tag = 0;

  bool operator==(const Envelope&) const = default;
};

inline bool matches(const Envelope& pattern, const Envelope& message) {
  return pattern.context == message.context && (pattern.tag == message.tag || pattern.tag == MPI_ANY_TAG) &&
         (pattern.source == message.source || pattern.source == MPI_ANY_SOURCE);
}

// Which wildcards a pattern has: bit 0 for the source and bit 1 for the tag.
using Wildcards = unsigned;
inline constexpr Wildcards wildcard_combinations = 4;

inline Wildcards wildcards_of(const Envelope& pattern) {
  return (pattern.source == MPI_ANY_SOURCE ? 1U : 0U) | (pattern.tag == MPI_ANY_TAG ? 2U : 0U);
}

// The one pattern with these wildcards that matches the message.
inline Envelope with_wildcards(const Envelope& message, Wildcards wildcards) {
  return {message.context, (wildcards & 1U) != 0 ? MPI_ANY_SOURCE : message.source,
          (wildcards & 2U) != 0 ? MPI_ANY_TAG : message.tag};
}

}  // namespace tessera
