// The C++ layer over pmi.h.
#pragma once

#include <tessera/pmi.h>

#include <cstdarg>
#include <cstdio>
#include <exception>
#include <memory>
#include <tessera/component.hpp>

namespace tessera::plugin {

constexpr tessera_pmi pmi_table(int (*join)(tessera_pmi_job*), void (*abort)(void*, int) = nullptr) {
  tessera_pmi table{};
  table.size = sizeof table;
  table.version = TESSERA_PMI_VERSION;
  table.join = join;
  table.abort = abort;
  return table;
}

// For `return cannot_join(job, ...)`, with a printf format that names the cause and the fix.
[[gnu::cold, gnu::format(printf, 2, 3)]] inline int cannot_join(tessera_pmi_job* job, const char* format,
                                                                ...) {
  std::va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(job->problem, sizeof job->problem, format, arguments);
  va_end(arguments);
  return TESSERA_PMI_FAILED;
}

// For `return absent(job, ...)`, with what is missing. It is shown if the user asked for this component.
inline int absent(tessera_pmi_job* job, const char* reason) {
  std::snprintf(job->problem, sizeof job->problem, "%s", reason);
  return TESSERA_PMI_ABSENT;
}

namespace detail {

template <class Client>
int join_as(tessera_pmi_job* job) try {
  auto client = std::make_unique<Client>();
  const int outcome = client->join(job);
  if (outcome == TESSERA_PMI_JOINED) job->instance = client.release();
  return outcome;
} catch (const std::exception& failure) {
  return cannot_join(job, "pmi component %s cannot join the job: %s", this_component().name, failure.what());
}

template <class Call>
auto guard_pmi_call(Call call) noexcept -> decltype(call()) try {
  return call();
} catch (const std::exception& failure) {
  verbose(1, "%s", failure.what());
  if constexpr (std::is_same_v<decltype(call()), int>)
    return MPI_ERR_OTHER;
  else
    return decltype(call())();
}

}  // namespace detail

// Makes the table from a class whose public members are named like the table's, and take no instance. Only
// `join` is required; the object on which it succeeds becomes the instance. An exception turns into
// MPI_ERR_OTHER or NULL, and is printed under pmi_base_verbose=1.
template <class Client>
constexpr tessera_pmi pmi_table() {
  tessera_pmi table = pmi_table(detail::join_as<Client>);
  // NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define TESSERA_OFFER(name)                                                                            \
  if constexpr (requires { &Client::name; })                                                           \
  table.name = [](void* instance, auto... arguments) {                                                 \
    return detail::guard_pmi_call([&] { return static_cast<Client*>(instance)->name(arguments...); }); \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  TESSERA_OFFER(abort);
  TESSERA_OFFER(put);
  TESSERA_OFFER(fence);
  TESSERA_OFFER(get);
  TESSERA_OFFER(is_first);
  TESSERA_OFFER(attribute);
  TESSERA_OFFER(process_sets);
  TESSERA_OFFER(leave);
  TESSERA_OFFER(spawn);
  TESSERA_OFFER(spawn_failure);
  TESSERA_OFFER(parent_message);
  TESSERA_OFFER(publish_name);
  TESSERA_OFFER(unpublish_name);
  TESSERA_OFFER(look_up_name);
  TESSERA_OFFER(watch_deaths);
#undef TESSERA_OFFER
  return table;
}

}  // namespace tessera::plugin
