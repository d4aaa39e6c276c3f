#include "instance/tool/performance_variables.hpp"

#include <algorithm>

#include "core/base/immortal.hpp"
#include "core/mca/catalogue.hpp"
#include "engine/messaging/worker.hpp"
#include "instance/tool/watcher.hpp"

namespace tessera::tool {
namespace {

struct TransportFigure {
  const char* name;
  const char* description;
  int variable_class;
  std::uint64_t TransportTally::*total;
};

constexpr TransportFigure transport_figures[] = {
    {"messages_sent", "Messages sent through this transport", MPI_T_PVAR_CLASS_COUNTER,
     &TransportTally::messages_sent},
    {"bytes_sent", "Bytes in the messages sent through this transport", MPI_T_PVAR_CLASS_AGGREGATE,
     &TransportTally::bytes_sent},
    {"messages_received", "Messages that came through this transport", MPI_T_PVAR_CLASS_COUNTER,
     &TransportTally::messages_received},
    {"bytes_received", "Bytes in the messages that came through this transport", MPI_T_PVAR_CLASS_AGGREGATE,
     &TransportTally::bytes_received}};

std::uint64_t posted_depth() {
  std::uint64_t depth = 0;
  for_each_worker([&](const Worker& worker) { depth += worker.posted.size(); });
  return depth;
}

std::uint64_t unexpected_depth() {
  std::uint64_t depth = 0;
  for_each_worker([&](const Worker& worker) { depth += worker.unexpected.size(); });
  return depth;
}

std::vector<PerformanceVariable> list_performance_variables() {
  std::vector<PerformanceVariable> variables{
      {{"mpi_posted_receives", "Receives that wait for their messages"},
       MPI_T_PVAR_CLASS_LEVEL,
       posted_depth},
      {{"mpi_unexpected_messages", "Messages that wait for their receives"},
       MPI_T_PVAR_CLASS_LEVEL,
       unexpected_depth},
      {{"mpi_unexpected_messages_peak", "The most messages that waited for their receives at once"},
       MPI_T_PVAR_CLASS_HIGHWATERMARK,
       unexpected_depth},
      {{"mpi_unexpected_arrivals", "Messages that came before their receives"},
       MPI_T_PVAR_CLASS_COUNTER,
       unexpected_arrivals},
      {{"mpi_connections", "Processes with which a first message was exchanged"},
       MPI_T_PVAR_CLASS_COUNTER,
       connections_made}};
  for (const std::string& transport : mca::catalogue().component_names("btl"))
    for (const TransportFigure& figure : transport_figures)
      variables.push_back(
          {{fmt::format("btl_{}_{}", transport, figure.name), figure.description, "btl", transport},
           figure.variable_class,
           [total = &(tally_of(transport).*figure.total)] { return *total; }});
  return variables;
}

}  // namespace

std::span<const PerformanceVariable> performance_variables() {
  static Immortal<std::vector<PerformanceVariable>> variables(list_performance_variables());
  return *variables;
}

int performance_variable_named(std::string_view name, int variable_class) {
  const int index = index_named(performance_variables(), name);
  if (performance_variables()[index].variable_class != variable_class) refuse(MPI_T_ERR_INVALID_NAME);
  return index;
}

Measurement::Measurement(const PerformanceVariable& variable) : variable_{&variable} {
  start_watching();
  if (!is_level()) reset();
}

std::uint64_t Measurement::read() {
  const std::uint64_t sample = variable_->sample();
  if (is_level()) return sample;
  if (running_) value_ = is_watermark() ? std::max(value_, sample) : value_ + (sample - last_sample_);
  last_sample_ = sample;
  return value_;
}

void Measurement::write(std::uint64_t value) {
  if (is_level()) refuse(MPI_T_ERR_PVAR_NO_WRITE);
  value_ = value;
  last_sample_ = variable_->sample();
}

void Measurement::reset() { write(is_watermark() ? variable_->sample() : 0); }

void Measurement::start() {
  if (is_level()) refuse(MPI_T_ERR_PVAR_NO_STARTSTOP);
  read();
  running_ = true;
  read();  // A watermark includes the level at which it starts.
}

void Measurement::stop() {
  if (is_level()) refuse(MPI_T_ERR_PVAR_NO_STARTSTOP);
  read();
  running_ = false;
}

Sessions& sessions() {
  static Immortal<Sessions> all;
  return *all;
}

void act_on(const Measurements& measurements, MPI_T_pvar_handle handle, void (Measurement::*action)()) {
  if (handle != MPI_T_PVAR_ALL_HANDLES) return (*measurements[handle].*action)();
  for (const auto& [each, measurement] : measurements)
    if (!measurement->is_level()) (*measurement.*action)();
}

void raise_watermarks() {
  for (const auto& [session, measurements] : sessions())
    for (const auto& [handle, measurement] : *measurements)
      if (measurement->is_watermark()) measurement->read();
}

}  // namespace tessera::tool
