#pragma once

#include <tessera/message.h>

#include <memory>
#include <string>
#include <tessera/assert.hpp>

#include "engine/messaging/matching/match_queue.hpp"
#include "engine/messaging/protocol/frames.hpp"
#include "engine/messaging/protocol/status.hpp"
#include "engine/objects/communicator/communicator.hpp"
#include "engine/objects/datatype/buffer.hpp"

namespace tessera {

class Request;
struct Peer;

// What a request does, where that is more than one send or receive.
class Activity {
 public:
  enum class Step { waiting, advanced, done };

  virtual ~Activity() = default;

  // Only persistent activities can be started by the user.
  virtual bool is_persistent() const { return false; }
  virtual void start(Request&) {}

  // Whether it needs only its worker's lock to start, advance and be destroyed. This is called with no lock.
  virtual bool is_confined() const { return false; }

  // Called by progress after `drive`, until it is done. What it throws becomes the request's error.
  virtual Step advance(Request&) { return Step::done; }

  // Cancels if that is still possible; throws if this kind cannot be cancelled at all.
  virtual void cancel(Request& request);

  // For reports of hangs: "from rank 1 with tag 7", say. The communicator is added.
  virtual std::string describe(const Request& request) const;

  // Why the request failed, if there is more to say than its error class.
  virtual std::string explain_failure() const { return {}; }

  bool is_being_advanced = false;  // Some thread is in `advance`.
};

// Its ListHook puts it in one of: the posted receives, a peer's sends, or the worker's activities.
class Request : public ListHook, public tessera_request, public Object {
 public:
  static constexpr HandleKind<MPI_Request> handles{0x180, 0x180, MPI_ERR_REQUEST, "request",
                                                   "MPI_REQUEST_NULL"};

  enum class Stage : std::uint8_t {
    none,       // Not a transfer, or not under way.
    posted,     // A receive with no match yet.
    receiving,  // A receive that has matched.
    queued,     // A send whose envelope has not gone.
    announced,  // A send that waits for its clear-to-send.
    sending,    // A send whose data is going.
  };

  // Use make_request, which takes it from the worker's pool.
  Request(Ref<Communicator> on, LockSet workers_lock)
      : tessera_request{.complete = 1}, communicator{std::move(on)}, workers_lock_{workers_lock} {}

  // What a call must hold to start it or to wait for it.
  LockSet locks() const { return !activity || activity->is_confined() ? workers_lock_ : all_locks; }

  RequestId id() const { return Pool<Request>::index_of(*this); }
  static Request& with_id(std::uint64_t id) { return *Pool<Request>::at(static_cast<RequestId>(id)); }

  bool is_complete() const { return complete != 0; }
  bool is_persistent() const { return activity && activity->is_persistent(); }

  void withdraw_offer() {
    std::atomic_ref{witness}.store(0, std::memory_order_relaxed);
    // Comes before any change to the buffer. Pairs with the order of the reads in SingleCopy::read.
    std::atomic_thread_fence(std::memory_order_release);
  }

  // From `begin` to `finish` a request keeps itself alive, so the user may free it meanwhile.
  void begin() {
    TESSERA_ASSERT(is_complete(), "a request is under way only once at a time");
    complete = 0;
    active = true;
    outcome = {};
    Ref<Request>{*this}.release();
  }

  void finish() {
    TESSERA_ASSERT(!is_complete(), "only a request that has begun can finish");
    complete = 1;
    stage = Stage::none;
    Ref<Request>::adopt(this);
  }

  void finish_with_error(int error_class) {
    outcome.error = error_class;
    finish();
  }

  void finish_cancelled() {
    outcome.cancelled = true;
    finish();
  }

  // For an activity that ends with the result of another request.
  void take_outcome_of(const Request& other) {
    outcome = other.outcome;
    if (outcome.error == MPI_ERR_TRUNCATE) sent_bytes = other.sent_bytes;
  }

  void use_buffer(const Buffer& given) {
    // Field by field, as the caller has just stored them: one wide load would stall.
    buffer.base = given.base;
    buffer.count = given.count;
    buffer.type = given.type;
    type_ = *given.type;
  }

  // Sends from a packed copy from now on, so that the user may change the original.
  void copy_buffer();

  bool active = true;  // False for a persistent request between its completion and its next start.
  Stage stage = Stage::none;
  bool synchronous = false;
  bool eager = false;
  bool has_overtaken = false;  // A receive that has read the end of its message in place.
  Outcome outcome;
  Ref<Communicator> communicator;
  std::unique_ptr<Activity> activity;

  // The fields of a transfer. They are left unset until one starts, since making requests is on the fast
  // path.
  Envelope envelope;
  Buffer buffer;
  Count total;  // The message's bytes, as far as they travel.
  Count moved;
  Count sent_bytes;  // The full length of a truncated message.
  Rank destination;
  RequestId remote_id;
  // Of a send with an offer: it is cleared before the buffer may change. A neighbour reads it after the data.
  std::uint64_t witness;
  std::uint64_t offer_number;  // Of a receive whose offer may yet be read, and otherwise 0.
  tessera_btl_transfer* bulk;  // While it is announced or receiving: its bulk transfer, or null.
  Peer* peer;
  MatchLinks<Request, 1> links;

 private:
  LockSet workers_lock_;
  Ref<const Datatype> type_;
  std::unique_ptr<std::byte[]> copy_;
};

// A request that does `activity` when it is started.
Ref<Request> make_persistent(Communicator& communicator, std::unique_ptr<Activity> activity);
void start_persistent(Request& request);

}  // namespace tessera
