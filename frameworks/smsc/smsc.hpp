// The smsc framework: reading and writing another process's memory.
#pragma once

#include <tessera/services.h>
#include <tessera/smsc.h>

#include <cstdint>
#include <span>

namespace tessera::smsc {

using Run = tessera_smsc_run;

// Keeps the services for `open`, so that a program which never needs it loads no component.
void set_services(const tessera_services& services);

// Returns whether there is a component. The first call needs all locks, and says why if the user's choice of
// component is bad.
bool open(int (*launcher_pid)());

// A word in a peer's memory, and what it must hold. A pid means nothing outside its namespace, so this proves
// that the right process is reached.
struct Witness {
  std::uint64_t address;
  std::uint64_t value;
};

// The way to one peer's memory.
class Link {
 public:
  enum class Result { done, refused, failed };  // Nothing was copied if it was refused.

  // The first call probes. The framework must be open.
  bool works(int pid, Witness witness);
  bool has_passed_probe() const { return state_ == State::working; }
  bool is_ruled_out() const { return state_ == State::ruled_out; }

  // Once the system has refused, the link is ruled out.
  Result read(std::span<const Run> runs);
  Result write(std::span<const Run> runs);

 private:
  enum class State { untried, working, ruled_out };

  Result copy(decltype(tessera_smsc::read) call, std::span<const Run> runs);

  State state_ = State::untried;
  void* endpoint_ = nullptr;
};

}  // namespace tessera::smsc
