#pragma once

#include <tessera/message.h>

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "core/base/error.hpp"
#include "core/os/call_sites.hpp"
#include "core/sync/lock.hpp"
#include "engine/objects/attribute/attributes.hpp"
#include "engine/objects/communicator/context.hpp"
#include "engine/objects/error/error_handler.hpp"
#include "engine/objects/group/group.hpp"
#include "frameworks/coll/selection.hpp"
#include "info/key_values.hpp"

namespace tessera {

class SendBuffer;
class VirtualTopology;
class Worker;

// The session number of whatever descends from MPI_Init.
inline constexpr std::uint32_t world_model = 0;

class Communicator : public tessera_communicator, public Object, public DestroyedWithAllLocks {
 public:
  static constexpr HandleKind<MPI_Comm> handles{0x100, 0x102, MPI_ERR_COMM, "communicator", "MPI_COMM_NULL"};

  // What an intercommunicator has besides its local group.
  struct Bridge {
    Ref<const Group> remote_group;
    Ref<Communicator> local;      // Of the local group.
    Ref<Communicator> both;       // Of both groups, for their agreements.
    bool local_is_first = false;  // In `both`.
  };

  // Where the user has ruled out a wildcard, messages that differ in that respect need no common order. They
  // are then spread over carriers: communicators like this one, and with its context, on the other workers.
  struct Spread {
    bool by_tag;
    bool by_peer;
    std::vector<Ref<Communicator>> carriers;  // By worker. Null for the communicator's own.
  };

  // Use Worker::make_communicator, which also applies the failures that are known already.
  Communicator(Worker& worker, Ref<const Group> group, ContextId context, std::uint32_t session,
               Ref<const ErrorHandler> handler);

  static Communicator& from(const tessera_communicator& face) {
    return const_cast<Communicator&>(static_cast<const Communicator&>(face));
  }

  Worker& worker() const { return worker_; }
  const Group& group() const { return *group_; }
  // The group that messages go to: the remote group, if there is one.
  const Group& peers() const { return *peers_; }

  ContextId context(Traffic traffic) const {
    return ContextId{static_cast<std::uint64_t>(context_) | static_cast<std::uint64_t>(traffic)};
  }

  std::uint32_t session() const { return session_; }

  bool is_inter() const { return remote_size != 0; }
  const Bridge& bridge() const { return *bridge_; }

  // The intracommunicator of all its processes: itself, or that of both groups of an intercommunicator.
  Communicator& everyone() { return is_inter() ? *bridge_->both : *this; }

  // What carries the user's messages to or from that peer with that tag: nearly always this itself.
  Communicator& carrier_of(Rank peer, Tag tag) {
    if (!spread) [[likely]]
      return *this;
    const auto key = static_cast<unsigned>(spread->by_tag ? to_int(tag) : 0) +
                     static_cast<unsigned>(spread->by_peer ? rank + peer : 0);
    const Ref<Communicator>& carrier = spread->carriers[key % spread->carriers.size()];
    return carrier ? *carrier : *this;
  }

  // The communicator that the user knows: this one, unless it is a carrier.
  Communicator& original() const { return carries_for ? *carries_for : const_cast<Communicator&>(*this); }

  // For messages: its name, or else its size and where it was made.
  std::string describe() const;
  // For messages: "rank 1", or "rank 1 (world rank 5)".
  std::string describe_peer(Rank peer) const;

 private:
  friend class Worker;

  Worker& worker_;
  const Group* peers_;
  ContextId context_;
  Ref<const Group> group_;
  std::unique_ptr<const Bridge> bridge_;
  std::uint32_t session_;

 public:
  bool has_failure = false;  // It has been revoked, or a member has died.
  bool is_revoked = false;
  std::atomic<bool> has_concurrent_collectives = false;  // Set by a collective; read unlocked.
  std::unique_ptr<const Spread> spread;                  // Until the user frees the communicator.
  Ref<Communicator> carries_for;
  int deaths_acknowledged = 0;
  std::uint64_t agreements_started = 0;
  // The context of a parent communicator whose revocation also revokes this one. Zero is none.
  ContextId revoked_with{};

  coll::Selection collectives;
  std::uint64_t collectives_made[2] = {};  // In each coll::Sequence.
  Ref<Communicator> latest_epochs[2];      // The duplicates that carry a sequence's calls once its tags wrap.
  std::uint64_t persistent_collectives_made = 0;

  ContextBlock spare_contexts;
  std::uint32_t next_refill = 8;  // How many ids to get when the spare ones run out.

  Ref<const ErrorHandler> error_handler;
  // A file or window keeps its error handler in a communicator of its own, which its requests name too. This
  // is then the handle that the handler gets.
  void* stands_for = nullptr;
  std::string name;
  Site made_at = Site::unknown;
  KeyValues hints;
  bool may_have_device_buffers = true;  // Unless the hints rule them out.
  Attributes attributes;
  std::shared_ptr<const VirtualTopology> topology;
  std::shared_ptr<SendBuffer> send_buffer;
};

// An error for the handler of a communicator (which may be null) that is not among the call's arguments.
class CommunicatorError : public Error {
 public:
  CommunicatorError(Ref<Communicator> on, int error_class, std::string message)
      : Error{error_class, std::move(message)}, communicator{std::move(on)} {}

  Ref<Communicator> communicator;
};

// Keeps the hints that the standard defines; all others have no meaning here.
void add_hints(Communicator& communicator, const KeyValues& hints);
// Keeps only the hint mpi_assert_memory_alloc_kinds. Windows and files keep theirs in their communicators.
void add_memory_assertion(Communicator& communicator, const KeyValues& hints);
KeyValues hints_in_effect(const Communicator& communicator);

}  // namespace tessera
