// Performance variables. Each is one unsigned long long of the whole process.
#pragma once

#include <cstdint>
#include <functional>

#include "instance/tool/support.hpp"

namespace tessera::tool {

struct PerformanceVariable : Described {
  int variable_class;
  std::function<std::uint64_t()> sample;  // The present level, or a total that only grows.

  // A level is read-only and always running. All others can be started, stopped, written and reset.
  bool is_level() const { return variable_class == MPI_T_PVAR_CLASS_LEVEL; }
};

std::span<const PerformanceVariable> performance_variables();
int performance_variable_named(std::string_view name, int variable_class);

// One session's view of a variable.
class Measurement {
 public:
  explicit Measurement(const PerformanceVariable& variable);

  bool is_level() const { return variable_->is_level(); }

  std::uint64_t read();
  void write(std::uint64_t value);
  void reset();
  void start();
  void stop();

 private:
  bool is_watermark() const { return variable_->variable_class == MPI_T_PVAR_CLASS_HIGHWATERMARK; }

  const PerformanceVariable* variable_;
  bool running_ = false;
  std::uint64_t value_ = 0;
  std::uint64_t last_sample_ = 0;

  friend void raise_watermarks();
};

using Measurements = Handles<Measurement, MPI_T_pvar_handle>;
using Sessions = Handles<Measurements, MPI_T_pvar_session, MPI_T_ERR_INVALID_SESSION>;
Sessions& sessions();

// With MPI_T_PVAR_ALL_HANDLES, acts on all of the session's that allow it.
void act_on(const Measurements& measurements, MPI_T_pvar_handle handle, void (Measurement::*action)());

// Call when a level has risen.
void raise_watermarks();

}  // namespace tessera::tool
