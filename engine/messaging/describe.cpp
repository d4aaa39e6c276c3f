#include "engine/messaging/describe.hpp"

#include <fmt/core.h>

#include "engine/messaging/worker.hpp"
#include "engine/objects/error/error_codes.hpp"

namespace tessera {
namespace {

constexpr int most_hints = 3;

std::string tag_text(Tag tag) { return tag == any_tag ? "any tag" : fmt::format("tag {}", to_int(tag)); }

// A message that would match but for one thing, or else an empty string.
std::string near_miss(const Envelope& pattern, const Envelope& message) {
  if (traffic_of(message.context) != Traffic::user) return "";
  const char* difference = nullptr;
  if (matches({pattern.context, pattern.source, any_tag}, message)) difference = "another tag";
  if (matches({pattern.context, MPI_ANY_SOURCE, pattern.tag}, message)) difference = "another source";
  if (matches({message.context, pattern.source, pattern.tag}, message)) difference = "another communicator";
  if (difference == nullptr) return "";
  return fmt::format("\na message from rank {} with tag {} is waiting, but has {}", message.source,
                     to_int(message.tag), difference);
}

}  // namespace

std::string describe_receive(const Communicator& communicator, const Envelope& pattern) {
  if (traffic_of(pattern.context) != Traffic::user) return "on " + communicator.describe();
  std::string text = fmt::format("from {} with {} on {}", communicator.describe_peer(pattern.source),
                                 tag_text(pattern.tag), communicator.describe());
  int hints = 0;
  for_each_worker([&](Worker& worker) {
    if (worker.self() != communicator.worker().self()) return;
    for (const Message& message : worker.unexpected) {
      if (hints == most_hints) return;
      const std::string hint = near_miss(pattern, message.envelope);
      if (hint.empty() || text.find(hint) != std::string::npos) continue;
      text += hint;
      ++hints;
    }
  });
  return text;
}

std::string describe(const Request& request) {
  // Another thread may have completed it since its waiter last polled.
  if (request.is_complete()) return "";
  TESSERA_ASSERT(request.stage != Request::Stage::none || request.activity,
                 "a pending request is a transfer or an activity");
  if (request.stage == Request::Stage::none) return request.activity->describe(request);
  const Communicator& communicator = *request.communicator;
  if (request.stage < Request::Stage::queued) return describe_receive(communicator, request.envelope);
  if (traffic_of(request.envelope.context) != Traffic::user) return "on " + communicator.describe();
  return fmt::format("to {} with tag {} on {} ({} bytes)", communicator.describe_peer(request.destination),
                     to_int(request.envelope.tag), communicator.describe(), request.total);
}

std::string reason_for(int error_class) {
  const std::string of_device = error_class == MPI_ERR_BUFFER ? accelerator::latest_failure() : "";
  return of_device.empty() ? class_text(error_class) : of_device;
}

void raise_failure(const Request& request, int error_class) {
  std::string message = request.activity ? request.activity->explain_failure() : "";
  const Outcome& outcome = request.outcome;
  if (message.empty() && outcome.error == MPI_ERR_TRUNCATE && outcome.source != MPI_ANY_SOURCE)
    message =
        fmt::format("{} bytes from rank {} (tag {}, {}) do not fit the {}-byte buffer", request.sent_bytes,
                    outcome.source, to_int(outcome.tag), request.communicator->describe(), outcome.bytes);
  if (message.empty()) message = "the request failed: " + reason_for(outcome.error);
  throw CommunicatorError{request.communicator, error_class, std::move(message)};
}

}  // namespace tessera
