// mpiexec: options.hpp reads the command line, plan.hpp decides who runs where, and front.hpp runs the job.
#include <fcntl.h>

#include <cstdio>

#include "core/installation.hpp"
#include "core/messages.hpp"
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
  fill_standard_descriptors();
  const Options options = parse_command_line(arguments);
  if (options.action == Options::Action::help) return print(help_text());
  if (options.action == Options::Action::version)
    return print(fmt::format("mpiexec (Tessera) {}\n", tessera_version()));

  const Plan plan = make_plan(options);
  write_to_stderr(plan.bindings_report);
  return run_job(plan);
}

}  // namespace

int main(int argc, char** argv) try {
  return run(Words(argv + 1, argv + argc));
} catch (const std::exception& error) {
  write_to_stderr(fmt::format("mpiexec: {}\n", error.what()));
  const auto* refusal = dynamic_cast<const Refusal*>(&error);
  return refusal ? refusal->status : status::failed;
}
