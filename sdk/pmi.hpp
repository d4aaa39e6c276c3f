// The C++ layer over pmi.h.
#pragma once

#include <tessera/pmi.h>

#include <cstdarg>
#include <cstdio>
#include <tessera/component.hpp>

namespace tessera::plugin {

constexpr tessera_pmi pmi_table(int (*join)(tessera_pmi_job*), void (*abort)(int) = nullptr) {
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

}  // namespace tessera::plugin
