// Linux's cross memory attach. It needs no module, but containers often forbid it.
#include <sys/prctl.h>
#include <sys/uio.h>
#include <tessera/smsc.h>

#include <cerrno>
#include <cstring>
#include <tessera/component.hpp>

namespace {

// Under Yama's ptrace_scope 1, only a process's ancestors may reach it unless it names another. Without Yama
// the call fails, and is not needed.
void admit(std::int32_t launcher_pid) { prctl(PR_SET_PTRACER, launcher_pid, 0, 0, 0); }

// The endpoint is the pid itself.
int connect(std::int32_t pid, void** endpoint) {
  *endpoint = reinterpret_cast<void*>(std::intptr_t{pid});
  return MPI_SUCCESS;
}

template <decltype(process_vm_readv) system_call>
int copy(void* endpoint, const tessera_smsc_run* runs, std::size_t count) {
  iovec local[TESSERA_SMSC_RUNS];
  iovec remote[TESSERA_SMSC_RUNS];
  std::size_t bytes = 0;
  for (std::size_t index = 0; index < count; ++index) {
    local[index] = {runs[index].local, runs[index].bytes};
    remote[index] = {reinterpret_cast<void*>(runs[index].remote), runs[index].bytes};
    bytes += runs[index].bytes;
  }
  const auto pid = static_cast<pid_t>(reinterpret_cast<std::intptr_t>(endpoint));
  const ssize_t copied = system_call(pid, local, count, remote, count, 0);
  if (copied == static_cast<ssize_t>(bytes)) return MPI_SUCCESS;
  if (copied >= 0 || errno == EFAULT) return MPI_ERR_BUFFER;
  tessera::plugin::note("the system refused it: %s", std::strerror(errno));
  return MPI_ERR_ACCESS;
}

constexpr tessera_smsc table{.size = sizeof(tessera_smsc),
                             .admit = admit,
                             .connect = connect,
                             .read = copy<process_vm_readv>,
                             .write = copy<process_vm_writev>};

}  // namespace

TESSERA_COMPONENT(.framework = "smsc", .interface_version = TESSERA_SMSC_VERSION, .name = "cma",
                  .description = "One copy between the processes of a host, by process_vm_readv",
                  .priority = 40, .interface = &table)
