// Makes a program that no launcher started a job of one rank.
#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <tessera/launch.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string_view>
#include <tessera/pmi.hpp>

#include "server.hpp"

namespace {

using namespace tessera;
using namespace tessera::plugin;

// SLURM_NTASKS is not among them: it describes an allocation, and a plain program in a batch script sees it
// too.
constexpr const char* task_counts[] = {"SLURM_STEP_NUM_TASKS", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE",
                                       "MV2_COMM_WORLD_SIZE", "JSM_NAMESPACE_SIZE"};
// These show that there is a launcher, but not how many tasks it started.
constexpr const char* launcher_marks[] = {"PMIX_RANK", "PMI_PORT", "PMI_FD", "PALS_RANKID"};

// The variable that shows this process to be one task of possibly several, if there is one.
const char* sign_of_other_tasks() {
  bool counted = false;
  for (const char* name : task_counts) {
    const char* value = std::getenv(name);
    if (value && std::strtol(value, nullptr, 10) > 1) return name;
    counted |= value != nullptr;
  }
  for (const char* name : launcher_marks)
    if (!counted && std::getenv(name)) return name;
  return nullptr;
}

// The size of the job whose memory this process inherited from mpiexec, or 0. A rank that has joined passes
// that descriptor on to no program.
int size_of_inherited_job() {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(::opendir("/proc/self/fd"), ::closedir);
  if (!folder) return 0;
  while (const dirent* entry = ::readdir(folder.get())) {
    char target[64] = {};
    if (::readlinkat(::dirfd(folder.get()), entry->d_name, target, sizeof target - 1) < 0 ||
        !std::string_view(target).starts_with("/memfd:tessera-job "))
      continue;
    const int descriptor = static_cast<int>(std::strtol(entry->d_name, nullptr, 10));
    tessera_launch_header header{};
    if (::fcntl(descriptor, F_GETFD) == 0 &&
        ::pread(descriptor, &header, sizeof header, 0) == sizeof header &&
        header.version == TESSERA_LAUNCH_VERSION)
      return header.job_size;
  }
  return 0;
}

// As under mpiexec without a list of hosts.
int universe_size() {
  constexpr long most = 1 << 20;
  const char* text = std::getenv("MPIEXEC_UNIVERSE_SIZE");
  if (const long given = text ? std::strtol(text, nullptr, 10) : 0; given > 0)
    return static_cast<int>(std::min(given, most));
  cpu_set_t cpus;
  return ::sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

class Client {
 public:
  int join(tessera_pmi_job* job);
  void leave() { server_.leave(); }

  int spawn(tessera_pmi_spawn* order) try {
    return started_server().spawn(order);
  } catch (const std::exception& failure) {
    std::snprintf(order->problem, sizeof order->problem, "%s", failure.what());
    return MPI_ERR_SPAWN;
  }

  const char* spawn_failure(std::uint64_t job) { return server_.requests.spawn_failure(job); }

  int publish_name(const char* service, const char* port) {
    return started_server().publish_name(service, port);
  }

  int unpublish_name(const char* service, const char* port) {
    return server_.is_running() ? server_.requests.unpublish_name(service, port) : MPI_ERR_NAME;
  }

  int look_up_name(const char* service, const char** port) {
    return server_.is_running() ? server_.requests.look_up_name(service, port) : MPI_ERR_NAME;
  }

 private:
  native::Requests& started_server() {
    server_.start(std::string(prefix_) + "/bin/mpiexec", universe_size_);
    return server_.requests;
  }

  const char* prefix_ = nullptr;
  int universe_size_ = 1;
  singleton::Server server_;
};

int Client::join(tessera_pmi_job* job) {
  if (!std::getenv(TESSERA_LAUNCH_VARIABLE) && size_of_inherited_job() > 1)
    return cannot_join(
        job,
        "mpiexec started this program as one of several ranks, but a wrapper removed %s from its "
        "environment, and each would run alone as rank 0. Let the wrapper pass that variable on.",
        TESSERA_LAUNCH_VARIABLE);

  const char* sign = job->started_by_rank ? nullptr : sign_of_other_tasks();
  if (!sign) {
    prefix_ = job->prefix;
    job->universe_size = universe_size_ = universe_size();
    return TESSERA_PMI_JOINED;
  }

  const char* advice = "Start it with Tessera's mpiexec.";
  if (std::getenv(TESSERA_LAUNCH_VARIABLE))
    advice =
        "Under Tessera's mpiexec, the component \"native\" must be installed, and allowed by the parameter "
        "pmi.";
  else if (std::getenv("SLURM_STEP_NUM_TASKS"))
    advice =
        "Give srun --mpi=pmi2, or --mpi=pmix if tessera_info lists the component pmix, or use Tessera's "
        "mpiexec in its place.";
  else if (std::getenv("PMIX_RANK"))
    advice =
        "This launcher needs the component \"pmix\", which is built where libpmix is found; see whether "
        "tessera_info lists it and the parameter pmi allows it.";
  return cannot_join(
      job,
      "a launcher started this program as one of its tasks (%s=%.40s), but no pmi component can "
      "join that job, and each task would run alone as rank 0. %s",
      sign, std::getenv(sign), advice);
}

constexpr tessera_pmi table = pmi_table<Client>();

}  // namespace

TESSERA_COMPONENT(.framework = "pmi", .interface_version = TESSERA_PMI_VERSION, .name = "singleton",
                  .description = "Runs a program that has no launcher as a job of one rank", .priority = 0,
                  .interface = &table)
