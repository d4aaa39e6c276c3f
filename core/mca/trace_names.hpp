// A job that another job starts inherits the parameter mpi_trace, and must not overwrite that job's file.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace tessera {

inline constexpr const char* trace_parameter = "mpi_trace";

// "job.LABEL.json" for "job.json".
inline std::string trace_file_beside(std::string_view path, std::string_view label) {
  const std::string_view extension = path.ends_with(".json") ? ".json" : "";
  path.remove_suffix(extension.size());
  return fmt::format("{}.{}{}", path, label, extension);
}

}  // namespace tessera
