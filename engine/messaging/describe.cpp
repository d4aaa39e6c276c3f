#include "engine/messaging/describe.hpp"

#include <fmt/core.h>

#include "engine/messaging/receive.hpp"

namespace tessera {
namespace {

constexpr int most_hints = 3;

std::string rank_text(Rank rank) {
  return rank == MPI_ANY_SOURCE ? "any rank" : fmt::format("rank {}", rank);
}
std::string tag_text(Tag tag) { return tag == MPI_ANY_TAG ? "any tag" : fmt::format("tag {}", tag); }

// A message that would match but for one thing, or else an empty string.
std::string near_miss(const Envelope& pattern, const Envelope& message) {
  if (traffic_of(message.context) != Traffic::user) return "";
  const char* difference = nullptr;
  if (matches({pattern.context, pattern.source, MPI_ANY_TAG}, message)) difference = "another tag";
  if (matches({pattern.context, MPI_ANY_SOURCE, pattern.tag}, message)) difference = "another source";
  if (matches({message.context, pattern.source, pattern.tag}, message)) difference = "another communicator";
  if (difference == nullptr) return "";
  return fmt::format("\na message from rank {} with tag {} is waiting, but has {}", message.source,
                     message.tag, difference);
}

}  // namespace

std::string describe_receive(const Communicator& communicator, const Envelope& pattern) {
  if (traffic_of(pattern.context) != Traffic::user) return "on " + communicator.describe();
  std::string text = fmt::format("from {} with {} on {}", rank_text(pattern.source), tag_text(pattern.tag),
                                 communicator.describe());
  int hints = 0;
  for (const Message* message = unexpected_messages.oldest(); message != nullptr && hints < most_hints;
       message = unexpected_messages.after(*message)) {
    const std::string hint = near_miss(pattern, message->envelope);
    if (hint.empty() || text.find(hint) != std::string::npos) continue;
    text += hint;
    ++hints;
  }
  return text;
}

std::string describe_transfer(const Request& request) {
  const Communicator& communicator = *request.communicator;
  if (request.stage < Request::Stage::queued) return describe_receive(communicator, request.envelope);
  if (traffic_of(request.envelope.context) != Traffic::user) return "on " + communicator.describe();
  return fmt::format("to rank {} with tag {} on {} ({} bytes)", request.destination, request.envelope.tag,
                     communicator.describe(), request.total);
}

std::string describe_truncation(const Request& receive) {
  return fmt::format("{} bytes from rank {} (tag {}, {}) do not fit the {}-byte buffer",
                     receive.offered_bytes, receive.outcome.source, receive.outcome.tag,
                     receive.communicator->describe(), receive.outcome.bytes);
}

}  // namespace tessera
