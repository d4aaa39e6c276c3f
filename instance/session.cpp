#include "instance/session.hpp"

#include <fmt/core.h>

#include <climits>
#include <map>

#include "core/base/immortal.hpp"
#include "core/base/live.hpp"
#include "engine/messaging/stall.hpp"
#include "engine/p2p/buffered.hpp"
#include "info/memory_kinds.hpp"
#include "instance/hooks.hpp"
#include "instance/thread_level.hpp"
#include "instance/world.hpp"

namespace tessera {
namespace {

// Unlike the count of instances, it drops as a session begins to finalize. So of two threads that finalize
// the last two sessions at once, one flushes the process's buffer.
constinit std::uint32_t sessions_open = 0;

NumberPool& numbers() {
  static Immortal<NumberPool> pool(world_model + 1, INT_MAX);
  return *pool;
}

// The names of the open sessions that were given one.
std::map<std::uint32_t, std::string>& names() {
  static Immortal<std::map<std::uint32_t, std::string>> by_number;
  return *by_number;
}

// The process may exit next, and messages still in a buffer would then be lost. A session's messages may lie
// in its communicators' buffers and in the process's, which only the last instance flushes, since it may hold
// other sessions' messages too.
void flush_other_buffers(std::uint32_t session) {
  for_each_live<Communicator>([&](const Communicator& communicator) {
    const std::shared_ptr<SendBuffer> buffer = communicator.send_buffer;
    if (buffer && communicator.session() == session) buffer->flush();
  });
  const bool world_is_open = world::was_initialized() && !world::was_finalized();
  if (--sessions_open == 0 && !world_is_open) process_send_buffer().flush();
}

}  // namespace

// Whatever its own level, a session cannot know what other threads do with sessions of theirs. So only
// MPI_THREAD_SINGLE, which promises that there are no other threads, rules out overlapping calls.
Session::Session(const KeyValues& hints, const ErrorHandler& handler)
    : error_handler{handler.checked_for(ErrorHandler::Owner::session)},
      thread_level_{thread_level_named(hints.get("thread_level").value_or("MPI_THREAD_MULTIPLE"))},
      number_{numbers()},
      instance_{std::in_place, thread_level_ != MPI_THREAD_SINGLE} {
  ++sessions_open;
  if (thread_level_ != MPI_THREAD_SINGLE) ++concurrency.sessions_with_threads;
  if (const auto name = hints.get("name")) names()[number()] = *name;
  if (const auto kinds = hints.get(memory_kinds_key)) request_memory_kinds(number(), *kinds);
}

KeyValues Session::hints_in_effect() const {
  KeyValues hints;
  hints.set("thread_level", name_of_thread_level(thread_level_));
  hints.set(memory_kinds_key, memory_kinds_of(number()));
  if (const auto name = names().find(number()); name != names().end()) hints.set("name", name->second);
  return hints;
}

void Session::finalize() {
  flush_other_buffers(number());
  finish_sends(number());
  tell_hooks_of_end(number());
  names().erase(number());
  forget_memory_kinds(number());
  if (thread_level_ != MPI_THREAD_SINGLE) --concurrency.sessions_with_threads;
  instance_.reset();
}

std::string Session::describe(std::uint32_t number) {
  const auto name = names().find(number);
  return name != names().end() ? fmt::format("session \"{}\"", name->second)
                               : fmt::format("session {}", number);
}

}  // namespace tessera
