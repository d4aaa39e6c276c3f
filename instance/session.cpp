#include "instance/session.hpp"

#include <fmt/core.h>

#include <map>

#include "core/immortal.hpp"
#include "instance/observation/check.hpp"
#include "instance/thread_level.hpp"

namespace tessera {
namespace {

constinit std::uint32_t sessions_made = 0;

// Of the open sessions that were given one.
std::map<std::uint32_t, std::string>& names() {
  static Immortal<std::map<std::uint32_t, std::string>> by_number;
  return *by_number;
}

}  // namespace

// Whatever its own level, a session cannot know what other threads do with sessions of theirs. So only
// MPI_THREAD_SINGLE, which promises that there are none, goes without the lock.
Session::Session(const KeyValues& hints, const ErrorHandler& handler)
    : error_handler{handler.checked_for(ErrorHandler::Owner::session)},
      thread_level_{thread_level_named(hints.get("thread_level").value_or("MPI_THREAD_MULTIPLE"))},
      number_{++sessions_made},
      instance_{std::in_place, thread_level_ != MPI_THREAD_SINGLE} {
  if (const auto name = hints.get("name")) names()[number_] = *name;
}

KeyValues Session::hints_in_effect() const {
  KeyValues hints;
  hints.set("thread_level", name_of_thread_level(thread_level_));
  hints.set("mpi_memory_alloc_kinds", "mpi,system");
  if (const auto name = names().find(number_); name != names().end()) hints.set("name", name->second);
  return hints;
}

void Session::finalize() {
  finish_sends(number_);
  list_leftovers(number_);
  names().erase(number_);
  instance_.reset();
}

std::string Session::describe(std::uint32_t number) {
  const auto name = names().find(number);
  return name != names().end() ? fmt::format("session \"{}\"", name->second)
                               : fmt::format("session {}", number);
}

}  // namespace tessera
