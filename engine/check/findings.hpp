// How --check reports a mistake.
#pragma once

#include <string>

#include "engine/check/caller.hpp"
#include "engine/objects/communicator/communicator.hpp"
#include "engine/objects/datatype/buffer.hpp"

namespace tessera::check {

// Prints it unless some rank has reported the same `subject`, which names the kind of mistake and the sites.
void report(const std::string& subject, const std::string& text);

// Whether all of its ranks run under --check. If not, no check may wait for an answer from them.
inline bool do_all_check(const Communicator& communicator) {
  return communicator.collectives.agreed().all_check;
}

// "3 x MPI_FLOAT"
std::string contents_of(const Buffer& buffer);

// Of the first bytes of a series of items. Nothing for MPI_PACKED, which matches anything.
std::optional<std::uint64_t> signature_of(const Datatype& type, Count bytes);

// For checks that cost more than the call. A loop's mistakes mostly show in its first rounds, so this is true
// the first times and then ever more rarely.
bool is_due(std::uint64_t& times);

}  // namespace tessera::check
