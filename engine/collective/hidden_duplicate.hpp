// Duplicates of a communicator that need no communication.
#pragma once

#include "engine/objects/communicator/communicator.hpp"

namespace tessera {

inline std::uint32_t contexts_for_duplicate(const Communicator& original) {
  return original.is_inter() ? 3 : 1;
}

// It has the original's groups, error handler and modules, and cannot be used before `assign_contexts`.
Ref<Communicator> duplicate_without_contexts(const Communicator& original, Worker& worker);
void assign_contexts(Communicator& duplicate, ContextBlock contexts);

// A duplicate that the user never sees, and that is revoked with the original. Each salt gives another.
Ref<Communicator> hidden_duplicate(const Communicator& original, std::uint64_t salt);

}  // namespace tessera
