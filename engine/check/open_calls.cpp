#include "engine/check/open_calls.hpp"

#include <algorithm>

#include "core/base/immortal.hpp"

namespace tessera::check {
namespace {

// The records of open calls come first. The others are kept so that their vectors need not allocate again.
constinit std::size_t open_count = 0;

std::vector<std::unique_ptr<OpenCall>>& records() {
  static Immortal<std::vector<std::unique_ptr<OpenCall>>> instance;
  return *instance;
}

}  // namespace

std::span<const std::unique_ptr<OpenCall>> open_calls() { return {records().data(), open_count}; }

OpenCall* find_open_call() {
  const auto calls = open_calls();
  const auto found = std::ranges::find(calls.rbegin(), calls.rend(), &this_thread(), &OpenCall::thread);
  return found != calls.rend() ? found->get() : nullptr;
}

void add_open_call(Caller& caller) {
  if (open_count == records().size()) records().push_back(std::make_unique<OpenCall>());
  OpenCall& call = *records()[open_count++];
  call.thread = &this_thread();
  call.caller = &caller;
  call.is_checked_in_full = caller.is_due_in_full();
  call.has_failed = false;
  call.room = nullptr;
}

void remove_open_call(OpenCall& call) {
  call.buffers.clear();
  call.before_start = nullptr;
  call.uses.clear();
  call.requests.clear();
  call.endings.clear();
  const auto open = std::span{records()}.first(open_count--);
  if (open.back().get() == &call) return;
  const auto place = std::ranges::find(open, &call, &std::unique_ptr<OpenCall>::get);
  std::rotate(place, place + 1, open.end());
}

}  // namespace tessera::check
