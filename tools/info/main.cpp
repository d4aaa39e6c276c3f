#include <cstdio>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/nearest.hpp"
#include "core/mca/framework.hpp"
#include "core/mca/parameters.hpp"
#include "core/os/installation.hpp"
#include "tools/info/arguments.hpp"
#include "tools/info/binary.hpp"
#include "tools/info/other_names.hpp"
#include "tools/info/print.hpp"

namespace tessera::listing {
namespace {

constexpr std::string_view usage = R"(Usage: tessera_info [OPTION]...
Lists Tessera's components, and the parameters that are set.

  -a, --all                    every parameter, with its value, source and help
  --param FRAMEWORK COMPONENT  only these, as in "--param btl sm"; either may be "all"
  --parsable                   one fact a line, in ompi_info's format
  --reference                  every parameter's default and help, as a page of Markdown
  --binary PROGRAM             which MPI a program or library was built for, and whether it will run
  --level N                    ignored, since every parameter is always shown
  -V, --version                the version
  -h, --help                   this text

The exit status is 1 if a job would refuse the present settings, or if PROGRAM will not run.
)";

struct Options {
  bool all = false;
  bool parsable = false;
  bool reference = false;
  bool version = false;
  bool help = false;
  std::string binary;
  std::vector<Choice> choices;
};

[[noreturn]] void refuse_option(std::string_view option) {
  constexpr std::string_view known[] = {"--all",    "--param", "--parsable", "--reference",
                                        "--binary", "--level", "--version",  "--help"};
  const std::string nearest = nearest_name(option, known);
  fail(MPI_ERR_ARG, "unknown option \"{}\"; try {}", option, nearest.empty() ? "--help" : nearest);
}

Options read_options(Arguments arguments) {
  Options options;
  while (arguments.advance()) {
    if (arguments.is("-a -all")) {
      options.all = true;
    } else if (arguments.is("-parsable -parseable")) {
      options.parsable = true;
    } else if (arguments.is("-reference")) {
      options.reference = true;
    } else if (arguments.is("-binary")) {
      options.binary = arguments.take_operand("a program");
    } else if (arguments.is("-V -version")) {
      options.version = true;
    } else if (arguments.is("-h -help")) {
      options.help = true;
    } else if (arguments.is("-l -level")) {
      arguments.take_operand("a number");
    } else if (arguments.is("-param -params")) {
      options.choices.push_back(arguments.take_choice());
    } else {
      refuse_option(arguments.option());
    }
  }
  return options;
}

std::vector<Section> sections_for(const Options& options) {
  std::vector<Section> sections = gather_sections();
  if (options.choices.empty()) return sections;
  std::vector<Section> chosen;
  for (const auto& [framework, components] : options.choices)
    for (Section& section : choose_sections(sections, framework, components))
      chosen.push_back(std::move(section));
  return chosen;
}

void list(const Options& options) {
  const std::vector<Section> sections = sections_for(options);
  const bool with_parameters = options.all || !options.choices.empty();
  if (options.reference) {
    print_reference(sections);
  } else if (options.parsable) {
    print_parsable(sections, with_parameters);
  } else if (with_parameters) {
    print_in_full(sections);
  } else {
    print_summary(sections);
  }
  std::fflush(stdout);  // Warnings come after the listing, so that they do not scroll away.
  if (!options.reference) check_parameters(host_services());
}

int run_as_tessera_info(std::span<char* const> arguments) {
  const Options options = read_options(Arguments{arguments});
  if (options.help) {
    fmt::print("{}", usage);
  } else if (options.version) {
    fmt::print("Tessera {}\n", tessera_version());
  } else if (!options.binary.empty()) {
    return report_on_binary(options.binary) ? 0 : 1;
  } else {
    list(options);
  }
  return 0;
}

}  // namespace
}  // namespace tessera::listing

int main(int argc, char** argv) {
  using namespace tessera::listing;
  std::string_view program = argv[0];
  program.remove_prefix(program.rfind('/') + 1);
  const std::span<char* const> arguments{argv + 1, argv + argc};
  try {
    int status = 0;
    if (program == "ompi_info")
      run_as_ompi_info(arguments);
    else if (program == "mpichversion")
      run_as_mpichversion(arguments);
    else
      status = run_as_tessera_info(arguments);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      tessera::fail(MPI_ERR_IO, "cannot write the listing");
    return status;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", program, error.what());
    return 1;
  }
}
