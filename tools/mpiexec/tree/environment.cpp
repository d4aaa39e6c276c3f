#include "tools/mpiexec/tree/environment.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "tools/mpiexec/base/variables.hpp"

namespace tessera::launcher {
void describe_environment(const Options& options, DaemonSetup& setup) {
  Words named = options.environment.passed;
  for (const Program& program : options.programs)
    named.insert(named.end(), program.environment.passed.begin(), program.environment.passed.end());
  const Words of_host = variables_of_a_host();
  setup.environment = own_environment();
  std::erase_if(setup.environment, [&](const std::string& entry) {
    return matches_any(name_in(entry), of_host) && !matches_any(name_in(entry), named);
  });

  // As the user's shell spells it: the target of a link or an automounter's folder may differ between hosts.
  const std::unique_ptr<char, void (*)(void*)> folder(::get_current_dir_name(), std::free);
  setup.folder = folder ? folder.get() : "/";
  setup.file_mask = ::umask(0);
  ::umask(setup.file_mask);
}

void adopt_environment(const DaemonSetup& setup) {
  // What srun told the daemon about its job step would make the ranks pass for that step's tasks.
  const Words of_step{"SLURM_*", "SRUN_*"};
  const Words of_host = variables_of_a_host();
  for (const std::string& entry : own_environment())
    if (const std::string name(name_in(entry)); matches_any(name, of_step) && !matches_any(name, of_host))
      ::unsetenv(name.c_str());

  for (const std::string& entry : setup.environment)
    if (const std::string name(name_in(entry)); name.size() < entry.size())
      ::setenv(name.c_str(), &entry[name.size() + 1], 1);
  ::umask(setup.file_mask);
  if (::chdir(setup.folder.c_str()) != 0)
    ::unsetenv("PWD");  // require_folder() refuses if a program needs it.
}

void require_folder(const DaemonSetup& setup) {
  if (setup.node != root && ::chdir(setup.folder.c_str()) != 0)
    refuse("cannot run in the folder \"{}\": {}. Name one that every host has with --wdir.", setup.folder,
           std::strerror(errno));
}

}  // namespace tessera::launcher
