#include "instance/hooks.hpp"

#include <unistd.h>

#include <algorithm>
#include <unordered_map>

#include "core/base/immortal.hpp"
#include "core/base/live.hpp"
#include "core/mca/output_names.hpp"
#include "core/mca/settings.hpp"
#include "core/os/symbols.hpp"
#include "engine/check/requests.hpp"
#include "engine/check/sends.hpp"
#include "engine/messaging/monitor.hpp"
#include "engine/messaging/peer.hpp"
#include "engine/messaging/progress.hpp"
#include "engine/messaging/stall.hpp"
#include "engine/messaging/worker.hpp"
#include "frameworks/coll/coll.hpp"
#include "frameworks/hook/hook.hpp"
#include "instance/call_mode.hpp"
#include "runtime/interim_reports.hpp"
#include "runtime/job.hpp"
#include "runtime/membership.hpp"
#include "runtime/messages.hpp"

namespace tessera {
namespace {

class HookMonitor final : public Monitor {
 public:
  void sent(const Peer& to, Envelope envelope, Count bytes) noexcept override {
    hook::tell_of_message(&tessera_hook::message_sent, message(to, envelope, bytes));
  }
  void cleared(const Request& send) noexcept override {
    hook::tell_of_message(&tessera_hook::send_cleared, message(*send.peer, send.envelope, send.total));
  }
  void arrived(Peer& from, Envelope envelope, Count bytes, const Request* receive) noexcept override {
    hook::tell_of_message(&tessera_hook::message_arrived, message(from, envelope, bytes));
    if (receive != nullptr)
      hook::tell_of_message(&tessera_hook::message_matched, message(from, envelope, bytes));
  }
  void matched_late(const Message& early, const Request&) noexcept override {
    hook::tell_of_message(&tessera_hook::message_matched, message(*early.from, early.envelope, early.bytes));
  }

 private:
  static tessera_hook_message message(const Peer& peer, const Envelope& envelope, Count bytes) {
    return {.size = sizeof(tessera_hook_message),
            .is_internal = traffic_of(envelope.context) != Traffic::user,
            .peer = peer.process,
            .context = static_cast<std::uint64_t>(without_traffic(envelope.context)),
            .source = envelope.source,
            .tag = to_int(envelope.tag),
            .bytes = bytes};
  }
};

constinit HookMonitor monitor;

struct PendingVisitor {
  void (*visit)(void* context, const tessera_hook_pending*);
  void* context;

  void operator()(tessera_hook_pending pending, const std::string& where) const {
    pending.size = sizeof pending;
    pending.where = where.c_str();
    visit(context, &pending);
  }
};

tessera_hook_pending pending(std::uint32_t kind, bool is_complete, Count count = 1, Count bytes = 0) {
  return {.size = 0, .kind = kind, .is_complete = is_complete, .count = count, .where = "", .bytes = bytes};
}

bool is_world_alone() {
  bool is_alone = true;
  for_each_live<Communicator>([&](const Communicator& other) { is_alone &= other.session() == world_model; });
  return is_alone;
}

std::uint32_t kind_of(const Request& request) {
  if (check::is_held(request)) return TESSERA_HOOK_PENDING_SEND;
  if (request.stage == Request::Stage::none) return TESSERA_HOOK_PENDING_OTHER;
  return request.stage < Request::Stage::queued ? TESSERA_HOOK_PENDING_RECEIVE : TESSERA_HOOK_PENDING_SEND;
}

void list_requests(std::uint32_t session, const PendingVisitor& visit) {
  for_each_live<Request>([&](const Request& request) {
    if (!request.active || !request.communicator || request.communicator->session() != session) return;
    if (traffic_of(request.envelope.context) != Traffic::user) return;
    if (request.is_complete())
      return visit(pending(TESSERA_HOOK_PENDING_OTHER, true),
                   "on " + request.communicator->describe() + check::origin_of(request));
    const std::string with_hints = describe(request);
    visit(pending(kind_of(request), false),
          with_hints.substr(0, with_hints.find('\n')) + check::origin_of(request));
  });
  // Sends that finish at once share a request, which has a reference for each handle, its own, and this one.
  // They belong to no session, so they can be attributed to the world model only while no session is open.
  std::int64_t handles = 0;
  for_each_worker(
      [&](const Worker& worker) { handles += std::int64_t{worker.completed_request()->references()} - 2; });
  if (session == world_model && is_world_alone() && handles > 0)
    visit(pending(TESSERA_HOOK_PENDING_SEND, true, handles), "");
}

void list_messages(std::uint32_t session, const PendingVisitor& visit) {
  std::unordered_map<ContextId, const Communicator*> by_context;
  for_each_live<Communicator>([&](const Communicator& communicator) {
    by_context[communicator.context(Traffic::user)] = &communicator.original();
  });

  // The pool also has those that a matched probe took out of the queue.
  for_each_live<Message>([&](const Message& message) {
    if (message.from == nullptr || traffic_of(message.envelope.context) != Traffic::user) return;
    const Communicator* communicator = by_context[message.envelope.context];
    if ((communicator != nullptr ? communicator->session() : world_model) != session) return;
    visit(
        pending(TESSERA_HOOK_PENDING_MESSAGE, false, 1, message.bytes),
        fmt::format("from rank {} with tag {} on {}{}", message.envelope.source, to_int(message.envelope.tag),
                    communicator != nullptr ? communicator->describe() : "a freed communicator",
                    check::origin_of(message)));
  });
}

int list_pending(std::uint32_t session, decltype(PendingVisitor::visit) visit, void* context) noexcept try {
  list_requests(session, {visit, context});
  list_messages(session, {visit, context});
  return MPI_SUCCESS;
} catch (const std::bad_alloc&) {
  return MPI_ERR_NO_MEM;
}

void print(const char* text) noexcept try { say(text); } catch (const std::bad_alloc&) {
  write_to_stderr("tessera: there is not enough memory to print a hook's report\n");
}

int is_first(const char* text) noexcept { return is_first_to_say(text) ? 1 : 0; }

const char* output_file(const char* parameter) noexcept try {
  const mca::Setting* setting = mca::settings().find(parameter);
  if (setting == nullptr || setting->value.empty()) return nullptr;
  if (runtime::launcher().job().started_by_rank == 0) return setting->value.c_str();
  static Immortal<std::string> name;
  *name = file_beside(setting->value, fmt::format("pid-{}", getpid()));
  return name->c_str();
} catch (const std::bad_alloc&) {
  return nullptr;
}

const char* keep(const auto& make_text) noexcept try {
  static Immortal<std::string> text;
  return (*text = make_text()).c_str();
} catch (const std::bad_alloc&) {
  return "";
}

constexpr tessera_hook_services hook_services{
    .size = sizeof hook_services,
    .print = print,
    .is_first = is_first,
    .output_file = output_file,
    .list_pending = list_pending,
    .mark_site = [](std::uint64_t site) { return keep([&] { return mark_of(Site{site}); }); },
    .name_sites = [](const char* text) { return keep([&] { return with_sites_named(text); }); },
    .has_interim_reports = []() -> int { return runtime::notice() != nullptr; }};

}  // namespace

void start_hooks(const tessera_services& services) {
  hook::start(services, hook_services, runtime::notice() != nullptr ? runtime::publish_reports : nullptr);
  if (check::start(hook::is_running("check"))) add_call_mode(CallMode::checked);
  if (!hook::has_any()) return;
  if (hook::watches_messages()) set_monitor(MonitorSlot::hooks, &monitor);
  if (hook::watches_calls()) add_call_mode(CallMode::observed);
}

void warn_if_check_is_excluded() {
  if (hook::check_is_wanted() &&
      std::ranges::count(coll::framework.components(), "check", &Component::name) == 0)
    say_once(
        "--check cannot compare collectives without the component check; allow it in the parameter \"coll\"");
}

void tell_hooks_of_end(std::uint32_t session) {
  if (!hook::watches_sessions()) return;
  // Takes in the messages that have come. That is bounded, since another session's peers may go on sending.
  constexpr int most_polls = 100'000;
  for (int polls = 0; polls < most_polls && move_frames();) ++polls;
  hook::session_ends(session, current_call());
  if (session == world_model && is_world_alone()) check::report_leaks();
}

}  // namespace tessera
