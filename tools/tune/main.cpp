// Measures algorithms and thresholds on the user's machine, and writes those that beat the defaults.
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <tessera/algorithms/names.hpp>
#include <tessera/plm.hpp>

#include "core/os/installation.hpp"
#include "tools/mpiexec/base/refusal.hpp"
#include "tools/mpiexec/cli/options.hpp"
#include "tools/tune/algorithms.hpp"
#include "tools/tune/thresholds.hpp"

namespace {

using namespace tessera;
using namespace tessera::launcher;
using namespace tessera::tune;

constexpr const char* help = R"(Usage: tessera_tune [OPTION...]
Times collective algorithms and protocol thresholds, and writes those that beat
the defaults to a file for mpiexec --tune. Give it the options of your own jobs.
  -n N, --host LIST  where to run; mpiexec's other options work too
  -o FILE            the file to write (default tessera-rules.conf)
  --only LIST        some operations, or thresholds, as in allreduce,bcast
  --help             print this
)";

// Removes the option and its value from the arguments.
std::optional<std::string> take_option(Words& arguments, std::string_view name) {
  const auto option = std::ranges::find(arguments, name);
  if (option == arguments.end()) return std::nullopt;
  if (option + 1 == arguments.end()) refuse("{} needs a value.", name);
  std::string value = option[1];
  arguments.erase(option, option + 2);
  return value;
}

struct Subjects {
  bool thresholds = true;
  std::vector<tessera_coll_operation> operations = plugin::operations_with_a_choice();
};

Subjects subjects_in(std::string_view list) {
  Subjects subjects{false, {}};
  for (const std::string& name : plugin::words_of(plugin::lower_case(list), ", ")) {
    if (name == "thresholds") {
      subjects.thresholds = true;
    } else {
      subjects.operations.push_back(mca::parse_operation(name));
    }
  }
  return subjects;
}

// Before the measurements, which take minutes.
void check_new_file(const std::string& path) {
  if (std::filesystem::exists(path)) refuse("{} exists. Remove it, or name another file with -o.", path);
  if (::access(std::filesystem::absolute(path).parent_path().c_str(), W_OK) != 0)
    refuse("cannot write {}: {}. Name another file with -o.", path, std::strerror(errno));
}

std::string measure(const Words& mpiexec_options, const Subjects& subjects) {
  Jobs jobs{mpiexec_options};
  const probes::Outcome outcome = jobs.run({"shape"});
  const auto count = [&](const char* name) { return static_cast<std::int64_t>(outcome.number(name)); };
  const Shape shape{count("ranks"), count("hosts"), count("ranks_of_host")};
  if (shape.ranks < 2) refuse("one rank has nothing to tune. Ask for more, as in -n 8.");

  std::string lines;
  const auto add = [&](const std::string& line, double ratio) {
    lines += fmt::format("{:<70} # {:.2f}\n", line, ratio);
  };
  if (subjects.thresholds)
    for (const TunedThreshold& tuned : tune_thresholds(jobs))
      add(fmt::format("{} = {}", tuned.parameter, tuned.value), tuned.ratio);
  for (const TunedRule& tuned : tune_algorithms(jobs, shape, subjects.operations))
    add("rule " + mca::format_rule(tuned.rule), tuned.ratio);
  return fmt::format("# Measured by tessera_tune {} with {} ranks on {} host{}.\n# {}\n{}", tessera_version(),
                     shape.ranks, shape.hosts, shape.hosts > 1 ? "s" : "",
                     lines.empty() ? "Nothing clearly beats the defaults."
                                   : "After each line stands its time as a share of the default's.",
                     lines);
}

int run(Words arguments) {
  const std::string path = take_option(arguments, "-o").value_or("tessera-rules.conf");
  const std::optional<std::string> only = take_option(arguments, "--only");
  Words with_program = arguments;
  const std::string stand_in = "tessera_tune";  // mpiexec's options need a program.
  with_program.push_back(stand_in);
  const Options options = parse_command_line(with_program);
  if (options.action == Options::Action::help) return print(help);
  if (options.action == Options::Action::version)
    return print(fmt::format("tessera_tune (Tessera) {}\n", tessera_version()));
  if (const std::string& word = options.programs.front().command.front(); word != stand_in)
    refuse("unexpected \"{}\". tessera_tune runs a program of its own; name the file to write with -o.",
           word);
  const Subjects subjects = only ? subjects_in(*only) : Subjects{};
  check_new_file(path);

  const std::string text = measure(arguments, subjects);
  print(text);  // So the result outlives a failure to write it.
  if (!(std::ofstream(path) << text << std::flush)) cannot("write " + path);
  show_progress(fmt::format("wrote {0}. Use it with: mpiexec --tune {0}", plugin::shell_quoted(path)));
  return 0;
}

}  // namespace

int main(int argc, char** argv) try {
  return run(Words(argv + 1, argv + argc));
} catch (const std::exception& error) {
  show_progress(error.what());
  return status_of(error);
}
