#include "engine/objects/communicator/communicator.hpp"

#include <algorithm>
#include <array>

#include "info/memory_kinds.hpp"

namespace tessera {
namespace {

constexpr std::array assertions{"mpi_assert_no_any_tag", "mpi_assert_no_any_source",
                                "mpi_assert_exact_length", "mpi_assert_allow_overtaking",
                                "mpi_assert_strict_persistent_collective_ordering"};

}  // namespace

Communicator::Communicator(Worker& worker, Ref<const Group> group, ContextId context, std::uint32_t session,
                           Ref<const ErrorHandler> handler)
    : tessera_communicator{.rank = group->own_rank(),
                           .size = group->size(),
                           .remote_size = 0,
                           .local = nullptr},
      worker_{worker},
      peers_{group.get()},
      context_{context},
      group_{std::move(group)},
      session_{session},
      error_handler{std::move(handler)} {}

std::string Communicator::describe() const {
  if (carries_for) return carries_for->describe();
  if (!name.empty()) return without_controls(name);
  const std::string origin = made_at != Site::unknown ? " made in " + mark_of(made_at) : "";
  if (is_inter()) return fmt::format("an intercommunicator of {} and {} ranks{}", size, remote_size, origin);
  return fmt::format("a communicator of {} rank{}{}", size, size == 1 ? "" : "s", origin);
}

std::string Communicator::describe_peer(Rank peer) const {
  if (peer == MPI_ANY_SOURCE) return "any rank";
  const Process process = peer >= 0 ? peers().process(peer) : 0;
  if (peer < 0 || process == static_cast<Process>(peer) || TESSERA_IS_OF_OTHER_JOB(process))
    return fmt::format("rank {}", peer);
  return fmt::format("rank {} (world rank {})", peer, process);
}

void add_hints(Communicator& communicator, const KeyValues& hints) {
  for (const auto& [key, value] : hints) {
    const bool known = std::find(assertions.begin(), assertions.end(), key) != assertions.end();
    if (known && (value == "true" || value == "false")) communicator.hints.set(key, value);
  }
  // Messages may be under way on the carriers, so these cannot be taken back.
  if (communicator.spread && communicator.spread->by_tag)
    communicator.hints.set("mpi_assert_no_any_tag", "true");
  if (communicator.spread && communicator.spread->by_peer)
    communicator.hints.set("mpi_assert_no_any_source", "true");
  add_memory_assertion(communicator, hints);
}

void add_memory_assertion(Communicator& communicator, const KeyValues& hints) {
  take_memory_assertion(hints, communicator.hints);
  communicator.may_have_device_buffers = !asserts_host_memory(communicator.hints);
}

KeyValues hints_in_effect(const Communicator& communicator) {
  KeyValues hints;
  for (const char* assertion : assertions) hints.set(assertion, "false");
  hints.set(memory_kinds_key, memory_kinds_of(communicator.session()));
  hints.merge(communicator.hints);
  return hints;
}

}  // namespace tessera
