// Joins a job of Tessera's own mpiexec, by the protocol of launch.h.
#include <fcntl.h>
#include <signal.h>
#include <tessera/launch.h>
#include <unistd.h>

#include <cerrno>
#include <cinttypes>
#include <cstdlib>
#include <tessera/pmi.hpp>

#include "../shared/requests.hpp"

namespace {

using namespace tessera::plugin;
namespace native = tessera::native;

struct Ticket {
  int rank = 0;
  int descriptor = 0;
  int launcher = 0;
  std::uint64_t cookie = 0;
};

template <typename T>
bool read_at(int memfd, std::uint64_t offset, T* object) {
  return ::pread(memfd, object, sizeof *object, static_cast<off_t>(offset)) == sizeof *object;
}

bool is_job_memory(int descriptor, const Ticket& ticket) {
  std::uint64_t cookie = 0;
  // Only a memfd has seals, so no device or pipe of the user's is ever read.
  return ::fcntl(descriptor, F_GET_SEALS) > 0 && read_at(descriptor, 0, &cookie) && cookie == ticket.cookie;
}

int open_job_memory(const Ticket& ticket) {
  if (is_job_memory(ticket.descriptor, ticket)) {
    ::fcntl(ticket.descriptor, F_SETFD, FD_CLOEXEC);
    return ticket.descriptor;
  }
  char path[64];
  std::snprintf(path, sizeof path, "/proc/%d/fd/%d", ticket.launcher, ticket.descriptor);
  const int reopened = ::open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  if (reopened < 0 || is_job_memory(reopened, ticket)) return reopened;
  ::close(reopened);
  return -1;
}

bool is_held_by_another(int memfd, int local_rank) {
  struct flock lock {};
  lock.l_type = F_WRLCK;
  lock.l_start = TESSERA_RANK_LOCKS + local_rank;
  lock.l_len = 1;
  return ::fcntl(memfd, F_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES);
}

int decline_as_child(tessera_pmi_job* job) {
  note("this program was started by a rank, and is not that rank");
  job->started_by_rank = 1;
  return TESSERA_PMI_ABSENT;
}

struct Client : native::Requests {
  int join(tessera_pmi_job* job);
  int claim_rank(int memfd, int rank, tessera_pmi_job* job);
};

int Client::claim_rank(int memfd, int rank, tessera_pmi_job* job) {
  tessera_launch_header header{};
  if (!read_at(memfd, 0, &header) || header.version != TESSERA_LAUNCH_VERSION)
    return cannot_join(
        job,
        "mpiexec speaks version %u of the launch protocol, and this library version %d. Use the "
        "mpiexec that was installed with the library.",
        header.version, TESSERA_LAUNCH_VERSION);

  tessera_rank_entry entry{};
  tessera_rank_record record{};
  if (rank < 0 || rank >= header.job_size ||
      !read_at(memfd, header.entries_offset + rank * sizeof entry, &entry))
    return cannot_join(job, TESSERA_LAUNCH_VARIABLE " names rank %d, but the job has %d ranks.", rank,
                       header.job_size);
  if (is_held_by_another(memfd, entry.locality.local_rank)) return decline_as_child(job);

  read_at(memfd, header.records_offset + entry.locality.local_rank * sizeof record, &record);
  if (record.state == TESSERA_RANK_RUNNING || record.state == TESSERA_RANK_ABORTED) {
    // A live process loses its lock if it closes all its descriptors.
    if (record.pid != ::getpid() && ::kill(record.pid, 0) == 0) return decline_as_child(job);
    return cannot_join(job, "the previous MPI program of rank %d ended without calling MPI_Finalize.", rank);
  }

  job->rank = rank;
  job->job_size = header.job_size;
  job->appnum = entry.appnum;
  job->universe_size = header.universe_size;
  job->memory = memfd;
  offer_store(header, memfd, record.round + 1, job);
  return TESSERA_PMI_JOINED;
}

int Client::join(tessera_pmi_job* job) {
  char* variable = std::getenv(TESSERA_LAUNCH_VARIABLE);
  // mpiexec removes these, so they come from a launcher that one of its ranks started.
  if (!variable || std::getenv("PMI_FD") || std::getenv("PMI_PORT") || std::getenv("PMIX_RANK")) {
    note("not started by Tessera's mpiexec");
    return TESSERA_PMI_ABSENT;
  }
  if (variable[0] == TESSERA_LAUNCH_TAKEN) return decline_as_child(job);

  Ticket ticket;
  if (std::sscanf(variable, "%d:%d:%d:%" SCNx64, &ticket.rank, &ticket.descriptor, &ticket.launcher,
                  &ticket.cookie) != 4)
    return cannot_join(job, TESSERA_LAUNCH_VARIABLE "=\"%.100s\" was not set by mpiexec. Unset it.",
                       variable);

  const int memfd = open_job_memory(ticket);
  if (memfd < 0)
    return cannot_join(
        job,
        "rank %d cannot reach its job: descriptor %d was closed, and /proc/%d/fd/%d does not lead "
        "to it either. Let wrappers keep that descriptor open. If the job is over, unset %s.",
        ticket.rank, ticket.descriptor, ticket.launcher, ticket.descriptor, TESSERA_LAUNCH_VARIABLE);

  const int outcome = claim_rank(memfd, ticket.rank, job);
  if (outcome == TESSERA_PMI_JOINED)
    variable[0] = TESSERA_LAUNCH_TAKEN;  // In place, since setenv would race with other threads' getenv.
  else
    ::close(memfd);
  return outcome;
}

constexpr tessera_pmi table = pmi_table<Client>();

}  // namespace

TESSERA_COMPONENT(.framework = "pmi", .interface_version = TESSERA_PMI_VERSION, .name = "native",
                  .description = "Joins a job started by Tessera's mpiexec", .priority = 90,
                  .interface = &table, .needed_when = "environment:" TESSERA_LAUNCH_VARIABLE)
