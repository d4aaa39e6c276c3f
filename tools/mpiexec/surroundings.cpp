#include "tools/mpiexec/surroundings.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "tools/mpiexec/executable.hpp"

namespace tessera::launcher {
namespace {

Words own_environment() {
  Words entries;
  for (char** entry = environ; *entry; ++entry) entries.emplace_back(*entry);
  return entries;
}

}  // namespace

Words variables_of_a_host() {
  Words names = split(
      "HOST HOSTNAME DISPLAY XAUTHORITY SSH_* XDG_RUNTIME_DIR XDG_SESSION_* DBUS_SESSION_BUS_ADDRESS "
      "KRB5CCNAME SLURMD_NODENAME SLURM_CPUS_ON_NODE SLURM_GPUS_ON_NODE SLURM_TOPOLOGY_*",
      " ");
  if (std::getenv("SLURM_JOB_ID"))  // Slurm tells each host which of its devices the job has.
    names.insert(names.end(), {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"});
  return names;
}

void describe_surroundings(const Options& options, Welcome& welcome) {
  Words named = options.environment.passed;
  for (const Program& program : options.programs)
    named.insert(named.end(), program.environment.passed.begin(), program.environment.passed.end());
  const Words of_host = variables_of_a_host();
  welcome.environment = own_environment();
  std::erase_if(welcome.environment, [&](const std::string& entry) {
    return matches_any(name_in(entry), of_host) && !matches_any(name_in(entry), named);
  });

  // As the user's shell spells it: the target of a link or an automounter's folder may differ between hosts.
  const std::unique_ptr<char, void (*)(void*)> folder(::get_current_dir_name(), std::free);
  welcome.folder = folder ? folder.get() : "/";
  welcome.file_mask = ::umask(0);
  ::umask(welcome.file_mask);
}

void adopt_surroundings(const Welcome& welcome) {
  // What srun told the daemon about its job step would make the ranks pass for that step's tasks.
  const Words of_step{"SLURM_*", "SRUN_*"};
  const Words of_host = variables_of_a_host();
  for (const std::string& entry : own_environment())
    if (const std::string name(name_in(entry)); matches_any(name, of_step) && !matches_any(name, of_host))
      ::unsetenv(name.c_str());

  for (const std::string& entry : welcome.environment)
    if (const std::string name(name_in(entry)); name.size() < entry.size())
      ::setenv(name.c_str(), &entry[name.size() + 1], 1);
  ::umask(welcome.file_mask);
  if (::chdir(welcome.folder.c_str()) != 0) ::unsetenv("PWD");  // It matters only to some programs.
}

void require_folder(const Welcome& welcome) {
  if (welcome.node != root && ::chdir(welcome.folder.c_str()) != 0)
    refuse("cannot run in the folder \"{}\": {}. Name one that every host has with --wdir.", welcome.folder,
           std::strerror(errno));
}

}  // namespace tessera::launcher
