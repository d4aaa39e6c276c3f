#include "tools/mpiexec/diagnosis/mpir.hpp"

#include <sys/mman.h>
#include <sys/socket.h>

#include <tessera/serialise.hpp>

#include "core/base/immortal.hpp"
#include "tools/mpiexec/base/refusal.hpp"

// The interface fixes these names.
// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

struct MPIR_PROCDESC {
  const char* host_name;
  const char* executable_name;
  int pid;
};

[[gnu::used]] volatile int MPIR_being_debugged = 0;
[[gnu::used]] volatile int MPIR_debug_state = 0;
[[gnu::used]] MPIR_PROCDESC* volatile MPIR_proctable = nullptr;
[[gnu::used]] volatile int MPIR_proctable_size = 0;
// Only that these two exist matters: mpiexec is no rank, and it releases the ranks itself.
[[gnu::used]] int MPIR_i_am_starter = 1;
[[gnu::used]] int MPIR_partial_attach_ok = 1;

[[gnu::noinline, gnu::used]] void MPIR_Breakpoint() { asm volatile("" ::: "memory"); }
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

namespace tessera::launcher {

bool is_started_by_debugger() { return MPIR_being_debugged != 0; }

DebuggerLink::DebuggerLink() : table_{::memfd_create("tessera-ranks", MFD_CLOEXEC)} {
  int ends[2];
  if (!table_ || ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    cannot("prepare for debuggers");
  front_end_ = Descriptor(ends[0]);
  supervisors_end_ = Descriptor(ends[1]);
}

// Under a small limit on the size of files there is no table, and the job runs all the same.
void DebuggerLink::publish(const std::vector<Started>& hosts) const {
  const std::string bytes = plugin::serialise(hosts);
  if (::pwrite(table_.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes)) return;
  char signal = 0;
  if (::send(supervisors_end_.get(), &signal, 1, MSG_NOSIGNAL) == 1 && is_started_by_debugger())
    ::recv(supervisors_end_.get(), &signal, 1, 0);
}

void DebuggerLink::take_table() const {
  constexpr int spawned = 1;
  static Immortal<std::vector<Started>> hosts;
  static Immortal<std::vector<MPIR_PROCDESC>> by_rank;
  char signal = 0;
  if (::recv(front_end_.get(), &signal, 1, 0) != 1) return;
  std::string bytes(static_cast<std::size_t>(::lseek(table_.get(), 0, SEEK_END)), '\0');
  if (::pread(table_.get(), bytes.data(), bytes.size(), 0) == std::ssize(bytes))
    *hosts = plugin::deserialise<std::vector<Started>>(bytes).value_or(std::vector<Started>{});
  for (const Started& host : *hosts) {
    for (const RankProcess& process : host.processes) {
      by_rank->resize(std::max<std::size_t>(by_rank->size(), process.rank + 1));
      (*by_rank)[process.rank] = {host.host_name.c_str(), host.programs.at(process.program).c_str(),
                                  process.pid};
    }
  }
  MPIR_proctable = by_rank->data();
  MPIR_proctable_size = static_cast<int>(by_rank->size());
  MPIR_debug_state = spawned;
  MPIR_Breakpoint();
  ::send(front_end_.get(), &signal, 1, MSG_NOSIGNAL);
}

}  // namespace tessera::launcher
