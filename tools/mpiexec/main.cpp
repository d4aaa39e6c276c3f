// mpiexec: cli/options.hpp reads the command line, and front.hpp starts the supervisor, or a daemon.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>

#include "core/base/escaped_command.hpp"
#include "core/os/installation.hpp"
#include "core/os/messages.hpp"
#include "tools/mpiexec/front.hpp"

namespace {

using namespace tessera;
using namespace tessera::launcher;

// Otherwise the first file that we open would take the place of a closed one.
void fill_standard_descriptors() {
  for (int descriptor = 0; descriptor <= 2; ++descriptor)
    if (::fcntl(descriptor, F_GETFD) < 0 && ::open("/dev/null", O_RDWR) < 0) cannot("open /dev/null");
}

int print(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  return std::fflush(stdout) == 0 ? 0 : status::failed;
}

int run(const Words& arguments) {
  if (!arguments.empty() && arguments.front() == exec_flag) execute_escaped(std::span(arguments).subspan(1));
  fill_standard_descriptors();
  Options options = parse_command_line(arguments);
  if (options.action == Options::Action::help) return print(help_text());
  if (options.action == Options::Action::version)
    return print(fmt::format("mpiexec (Tessera) {}\n", tessera_version()));
  // Drop the descriptors inherited from the singleton, so that its files and pipes close when it closes them.
  if (options.action == Options::Action::server) ::syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
  // Read the parameter files now: once signals are blocked for the event loop, Ctrl-C could not end a slow
  // read.
  if (options.action != Options::Action::daemon) read_sources(options.parameters);
  return run_behind_front(options);
}

}  // namespace

int main(int argc, char** argv) try {
  return run(Words(argv + 1, argv + argc));
} catch (const std::exception& error) {
  write_to_stderr(fmt::format("mpiexec: {}\n", error.what()));
  return status_of(error);
}
