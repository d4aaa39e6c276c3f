#include "frameworks/smsc/smsc.hpp"

#include <algorithm>
#include <tessera/assert.hpp>
#include <utility>

#include "core/base/error.hpp"
#include "core/mca/explain.hpp"
#include "core/mca/framework.hpp"
#include "core/mca/warnings.hpp"

namespace tessera::smsc {
namespace {

constexpr Framework framework{"smsc", TESSERA_SMSC_VERSION};
constexpr std::size_t most_bytes_in_a_call = std::size_t{1} << 30;

constinit const tessera_services* runtime_services = nullptr;
constinit bool is_open = false;
constinit std::string_view chosen;
constinit tessera_smsc calls{};

void choose() {
  const std::vector<Component>& components = framework.open(*runtime_services);
  if (components.empty()) return;
  const auto& table = components.front().interface<tessera_smsc>();
  calls = zero_extended(table, table.size);
  if (calls.connect == nullptr || calls.read == nullptr || calls.write == nullptr)
    blame("smsc", components.front().name, "lacks one of the functions \"connect\", \"read\" and \"write\"");
  chosen = components.front().name;
}

}  // namespace

void set_services(const tessera_services& services) { runtime_services = &services; }

bool open(int (*launcher_pid)()) {
  if (is_open) return !chosen.empty();
  TESSERA_ASSERT(runtime_services != nullptr, "memory is shared only while an instance is open");
  is_open = true;
  try {
    choose();
  } catch (const Error& error) {
    // This happens in the midst of a message, which frames can carry just as well.
    mca::add_warning(fmt::format("{}\nLong messages within a host are copied twice instead.", error.what()));
    mca::print_released_warnings(*runtime_services->host);
  }
  if (!chosen.empty() && calls.admit != nullptr) calls.admit(launcher_pid());
  return !chosen.empty();
}

bool Link::works(int pid, Witness witness) {
  if (state_ != State::untried) return state_ == State::working;
  std::uint64_t found = 0;
  const Run probe{&found, witness.address, sizeof found};
  const bool has_passed = calls.connect(pid, &endpoint_) == MPI_SUCCESS &&
                          calls.read(endpoint_, &probe, 1) == MPI_SUCCESS && found == witness.value;
  state_ = has_passed ? State::working : State::ruled_out;
  if (has_passed) explain::used("smsc", chosen);
  if (!has_passed)
    explain::lost("smsc", chosen, "it could not read a peer's memory, so data is copied twice");
  return has_passed;
}

Link::Result Link::read(std::span<const Run> runs) { return copy(calls.read, runs); }
Link::Result Link::write(std::span<const Run> runs) { return copy(calls.write, runs); }

Link::Result Link::copy(decltype(tessera_smsc::read) call, std::span<const Run> runs) {
  TESSERA_ASSERT(state_ == State::working, "only a link that has passed its probe is used");
  std::size_t done_of_first = 0;
  for (bool is_first_call = true; !runs.empty(); is_first_call = false) {
    Run parts[TESSERA_SMSC_RUNS];
    std::size_t count = 0;
    for (std::size_t room = most_bytes_in_a_call; room > 0 && count < std::size(parts) && !runs.empty();) {
      const Run& run = runs.front();
      const std::size_t bytes = std::min(run.bytes - done_of_first, room);
      parts[count++] = {static_cast<std::byte*>(run.local) + done_of_first, run.remote + done_of_first,
                        bytes};
      room -= bytes;
      done_of_first += bytes;
      if (done_of_first < run.bytes) break;
      done_of_first = 0;
      runs = runs.subspan(1);
    }
    const int result = call(endpoint_, parts, count);
    if (result == MPI_ERR_ACCESS) state_ = State::ruled_out;
    if (result != MPI_SUCCESS)
      return result == MPI_ERR_ACCESS && is_first_call ? Result::refused : Result::failed;
  }
  return Result::done;
}

}  // namespace tessera::smsc
