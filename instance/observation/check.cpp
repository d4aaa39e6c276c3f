#include "instance/observation/check.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/base/live.hpp"
#include "core/mca/parameters.hpp"
#include "core/os/messages.hpp"
#include "engine/messaging/progress.hpp"
#include "engine/messaging/receive.hpp"
#include "frameworks/coll/coll.hpp"
#include "runtime/job.hpp"

namespace tessera {
namespace {

const Param<bool> wanted{
    "mpi_check", false,
    "Compare each collective's arguments across ranks, and list the requests and messages "
    "that are left over at the end"};

// A bounded list, in which equal lines are counted.
class Leftovers {
 public:
  void add(std::string line, std::int64_t times = 1) {
    std::replace_if(
        line.begin(), line.end(), [](unsigned char letter) { return letter < ' '; }, '?');
    const auto known = std::find_if(entries_.begin(), entries_.end(),
                                    [&](const Entry& entry) { return entry.line == line; });
    if (known != entries_.end()) {
      known->times += times;
    } else if (entries_.size() < most_lines) {
      entries_.push_back({std::move(line), times});
    } else {
      unlisted_ += times;
    }
  }

  std::string text() const {
    std::string text;
    for (const auto& [line, times] : entries_)
      text += "\n  " + line + (times > 1 ? fmt::format(" ({} times)", times) : "");
    return unlisted_ > 0 ? fmt::format("{}\n  and {} more", text, unlisted_) : text;
  }

 private:
  struct Entry {
    std::string line;
    std::int64_t times;
  };

  static constexpr std::size_t most_lines = 8;

  std::vector<Entry> entries_;
  std::int64_t unlisted_ = 0;
};

std::string describe_leftover(const Request& request) {
  if (request.is_complete())
    return fmt::format("a request on {} has finished, but was never waited for or freed",
                       request.communicator->describe());
  const std::string with_hints = describe(request);
  const char* kind = request.stage == Request::Stage::none    ? "request"
                     : request.stage < Request::Stage::queued ? "receive request"
                                                              : "send request";
  return fmt::format("a {} {} was never completed", kind, with_hints.substr(0, with_hints.find('\n')));
}

std::string leftover_requests(std::uint32_t session) {
  Leftovers leftovers;
  for_each_live<Request>([&](const Request& request) {
    if (!request.active || !request.communicator || request.communicator->session() != session) return;
    if (traffic_of(request.envelope.context) == Traffic::user) leftovers.add(describe_leftover(request));
  });
  // Sends that finish at once share a request, which has a reference for each handle, its own, and this one.
  // They belong to no session, so they can be blamed on the world model only while it is alone.
  bool is_alone = session == world_model;
  for_each_live<Communicator>([&](const Communicator& other) { is_alone &= other.session() == session; });
  const std::int64_t handles = std::int64_t{main_worker().completed_request()->references()} - 2;
  if (is_alone && handles > 0)
    leftovers.add("a send request has finished, but was never waited for or freed", handles);
  return leftovers.text();
}

std::string leftover_messages(std::uint32_t session) {
  std::unordered_map<ContextId, const Communicator*> by_context;
  for_each_live<Communicator>([&](const Communicator& communicator) {
    by_context[communicator.context(Traffic::user)] = &communicator;
  });

  Leftovers leftovers;
  // The pool also has those that a matched probe took out of the queue.
  for_each_live<Message>([&](const Message& message) {
    if (message.from == nullptr || traffic_of(message.envelope.context) != Traffic::user) return;
    const Communicator* communicator = by_context[message.envelope.context];
    if ((communicator != nullptr ? communicator->session() : world_model) != session) return;
    leftovers.add(fmt::format("a message from rank {} with tag {} on {} ({} bytes) was never received",
                              message.envelope.source, message.envelope.tag,
                              communicator != nullptr ? communicator->describe() : "a freed communicator",
                              message.bytes));
  });
  return leftovers.text();
}

}  // namespace

void warn_if_check_is_excluded() {
  const auto is_check = [](const Component& component) { return component.name == "check"; };
  const std::vector<Component>& components = coll::framework.components();
  if (wanted && std::none_of(components.begin(), components.end(), is_check))
    say_once(
        "--check cannot compare collectives without the component check; allow it in the parameter \"coll\"");
}

void list_leftovers(std::uint32_t session) {
  if (!wanted) return;
  // Bounded, since another session's peers may go on sending.
  constexpr int most_looks = 100'000;
  for (int looks = 0; looks < most_looks && move_frames();) ++looks;
  const std::string list = leftover_requests(session) + leftover_messages(session);
  if (!list.empty()) say("left over at {} on rank {}:{}", current_call, runtime::rank(), list);
}

}  // namespace tessera
