#include "engine/check/sends.hpp"

#include <algorithm>

#include "core/base/immortal.hpp"
#include "engine/check/check.hpp"
#include "engine/check/open_calls.hpp"
#include "engine/check/requests.hpp"
#include "engine/messaging/stall.hpp"
#include "runtime/job.hpp"

namespace tessera::check {
namespace {

using Clock = std::chrono::steady_clock;

struct Hold {
  Ref<Request> request;
  Caller* caller;
  Clock::time_point since;
};

struct State {
  std::vector<Note> of_unexpected;      // By the message's index in its pool.
  Note of_arriving;                     // Until the message is kept as unexpected.
  std::map<std::uint64_t, Hold> holds;  // By receipt, and so by age.
  std::uint64_t receipts = 0;
  bool has_timer = false;
};

State& state() {
  static Immortal<State> instance;
  return *instance;
}

void release(std::uint64_t receipt) {
  const auto hold = state().holds.find(receipt);
  if (hold == state().holds.end()) return;
  hold->second.request->finish();
  state().holds.erase(hold);
  --held_sends;
}

class HeldSend final : public Activity {
 public:
  HeldSend(std::uint64_t number, Rank to, Tag tag) : receipt{number}, to_{to}, tag_{tag} {}

  void cancel(Request&) override { release(receipt); }

  std::string describe(const Request& request) const override {
    return fmt::format("to {} with tag {} on {}", request.communicator->describe_peer(to_), to_int(tag_),
                       request.communicator->describe());
  }

  const std::uint64_t receipt;

 private:
  Rank to_;
  Tag tag_;
};

class HoldTimer final : public Activity {
 public:
  Step advance(Request&) override {
    std::map<std::uint64_t, Hold>& holds = state().holds;
    while (!holds.empty() && Clock::now() - holds.begin()->second.since >= longest_hold) {
      holds.begin()->second.caller->was_held_in_vain = true;
      release(holds.begin()->first);
    }
    state().has_timer = !holds.empty();
    return holds.empty() ? Step::done : Step::waiting;
  }
};

Ref<Request> hold(std::uint64_t receipt, const Address& to) {
  Ref<Request> request = make_request(to.communicator);
  request->activity = std::make_unique<HeldSend>(receipt, to.rank, to.tag);
  request->envelope = to.envelope();
  request->begin();
  state().holds[receipt] = {request, open_call().caller, Clock::now()};
  ++held_sends;
  if (!std::exchange(state().has_timer, true)) main_worker().start_activity(std::make_unique<HoldTimer>());
  return request;
}

Note& note_on(const Message& message) {
  const std::uint32_t index = Pool<Message>::index_of(message);
  if (index >= state().of_unexpected.size()) state().of_unexpected.resize(Pool<Message>::capacity());
  return state().of_unexpected[index];
}

std::string receiver_of(const Request& receive) {
  if (const Caller* maker = maker_of(receive)) return maker->describe();
  if (const Use* use = Use::of_receive(receive.buffer)) return use->named().caller->describe();
  const auto calls = open_calls();
  const auto call = std::ranges::find(calls, receive.buffer.base, &OpenCall::room);
  return call != calls.end() && receive.buffer.base != nullptr ? (*call)->caller->describe() : "a receive";
}

bool have_equal_types(const SendDescription& send, Count bytes, const Datatype& type) {
  if (bytes == 0 || !send.item_signature || send.item_signature == type.signature()) return true;
  const std::optional<std::uint64_t> expected = signature_of(type, bytes);
  return !expected || expected == send.item_signature->repeated(bytes / send.item_bytes).hash();
}

void compare(const Note& note, Count bytes, Peer& from, const Request& receive) {
  if (note.receipt != 0) from.send_control(FrameKind::receipt, frame_header(Receipt{note.receipt}));
  const Buffer& room = receive.buffer;
  const bool fits = bytes <= room.bytes();
  if (!note.send || (fits && have_equal_types(*note.send, bytes, *room.type))) return;
  const SendDescription& send = *note.send;
  const std::string receiver = receiver_of(receive);
  report("match " + send.caller + receiver,
         fmt::format(
             "{}\n  rank {} sends {} x {} by {}\n  rank {} receives {} by {}",
             fits ? "the types of a message and its receive differ" : "a message is longer than its receive",
             static_cast<std::uint32_t>(from.process), bytes / send.item_bytes, send.type, send.caller,
             runtime::rank(), contents_of(room), receiver));
}

void show_receive_to_sanitizer(const Request& receive, Count bytes) {
  if (receive.buffer.is_on_device()) return;
  show_to_sanitizer(receive.buffer, std::min(bytes, receive.buffer.bytes()), Access::write);
}

class MessageChecks final : public Monitor {
 public:
  void got_receipt(std::uint64_t number) noexcept override { release(number); }

  void arrived(Peer& from, Envelope envelope, Count bytes, const Request* receive) noexcept override {
    Note note = is_thorough() ? take_note(from, envelope) : Note{};
    if (traffic_of(envelope.context) != Traffic::user) return;
    if (receive != nullptr) {
      show_receive_to_sanitizer(*receive, bytes);
      return compare(note, bytes, from, *receive);
    }
    if (note.send && note.send->is_ready)
      report(
          "ready " + note.send->caller,
          fmt::format("a ready send has reached rank {} before its receive was posted\n  rank {} sends by {}",
                      runtime::rank(), static_cast<std::uint32_t>(from.process), note.send->caller));
    if (is_thorough()) state().of_arriving = std::move(note);
  }

  void kept_unexpected(const Message& message) noexcept override {
    if (is_thorough()) note_on(message) = std::exchange(state().of_arriving, {});
  }

  void matched_late(const Message& message, const Request& receive) noexcept override {
    if (traffic_of(message.envelope.context) != Traffic::user) return;
    show_receive_to_sanitizer(receive, message.bytes);
    if (is_thorough()) compare(std::exchange(note_on(message), {}), message.bytes, *message.from, receive);
  }
};

constinit MessageChecks message_checks;

}  // namespace

void watch_messages() { set_monitor(MonitorSlot::check, &message_checks); }

void announce(const Buffer& buffer, const Address& to) {
  if (is_thorough()) send_note(*open_call().caller, buffer.type->original(), Mode::standard, to);
}

void announce_each_start(const Buffer& buffer, const Address& to, Mode mode) {
  if (!is_thorough()) return;
  open_call().before_start = [caller = open_call().caller, type = &buffer.type->original(), mode, to] {
    send_note(*caller, *type, mode, to);
  };
}

Ref<Request> send(const Buffer& buffer, const Address& to, Mode mode) {
  const OpenCall& call = open_call();
  if (!call.is_checked_in_full) {
    send_note(*call.caller, buffer.type->original(), mode, to);
    return send_nonblocking(buffer, to);
  }
  // An empty message is not held: it is only a signal, and stays eager at any problem size. Only a launcher
  // that looks for deadlocks could tell why the program has stopped.
  const bool may_hold = to.rank != MPI_PROC_NULL && buffer.bytes() > 0 && runtime::notice() != nullptr &&
                        runtime::record().detection_off == 0 && do_all_check(to.communicator) &&
                        !call.caller->was_held_in_vain;
  const std::uint64_t receipt = may_hold ? ++state().receipts : 0;
  send_note(*call.caller, buffer.type->original(), mode, to, receipt);
  Ref<Request> held = may_hold ? hold(receipt, to) : nullptr;
  Ref<Request> request = start_send(buffer, to, SendMode::standard);
  if (held && request->is_complete() && request->outcome.error == MPI_SUCCESS) return held;
  release(receipt);
  return request;
}

bool is_held(const Request& request) {
  return dynamic_cast<const HeldSend*>(request.activity.get()) != nullptr;
}

void stop_holding(const Request& request) {
  if (is_held(request)) release(static_cast<const HeldSend&>(*request.activity).receipt);
}

std::string origin_of(const Message& message) {
  const Note& note = note_on(message);
  return note.send ? ", from " + note.send->caller + ',' : "";
}

}  // namespace tessera::check
