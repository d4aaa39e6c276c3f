#include <sys/utsname.h>

#include <cstdio>

#include "bindings/linkage/versions.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/os/installation.hpp"
#include "tools/info/arguments.hpp"
#include "tools/info/other_names.hpp"
#include "tools/info/print.hpp"

namespace tessera::listing {
namespace {

constexpr std::string_view usage = R"(Usage: ompi_info [OPTION]...
Describes Tessera to scripts that expect Open MPI. People will prefer tessera_info.

  -a, --all                    everything, with every parameter
  --param FRAMEWORK COMPONENT  only these parameters; either may be "all"
  --path NAME                  one of the installation's folders, such as prefix or libdir, or "all"
  -c, --config                 the bindings, compilers and features
  --arch                       the kind of machine
  --parsable                   one fact a line, with colons between its fields
  -V, --version                the newest Open MPI whose programs Tessera runs
  -h, --help                   this text

--level N, --internal, --pretty-print, --selected-only and --show-failed change nothing.
)";

struct Options {
  bool all = false;
  bool parsable = false;
  bool version = false;
  bool configuration = false;
  bool architecture = false;
  bool help = false;
  std::vector<std::string> paths;
  std::vector<Choice> choices;

  bool asks_for_a_part() const {
    return version || configuration || architecture || !paths.empty() || !choices.empty();
  }
};

Options read_options(Arguments arguments) {
  Options options;
  while (arguments.advance()) {
    if (arguments.is("-a -all")) {
      options.all = true;
    } else if (arguments.is("-parsable -parseable -pretty-print")) {
      options.parsable = !arguments.is("-pretty-print");
    } else if (arguments.is("-V -v -version")) {
      options.version = true;
      // Older scripts say "--version ompi full".
      while (arguments.has_operand()) arguments.take_operand("a word");
    } else if (arguments.is("-c -config")) {
      options.configuration = true;
    } else if (arguments.is("-arch")) {
      options.architecture = true;
    } else if (arguments.is("-h -help")) {
      options.help = true;
    } else if (arguments.is("-path")) {
      options.paths.push_back(arguments.take_operand("the name of a folder, such as prefix"));
    } else if (arguments.is("-param -params")) {
      options.choices.push_back(arguments.take_choice());
    } else if (arguments.is("-l -level")) {
      arguments.take_operand("a number");
    } else if (!arguments.is("-internal -selected-only -show-failed")) {
      fail(MPI_ERR_ARG, "unknown option \"{}\"; try --help", arguments.option());
    }
  }
  return options;
}

struct Fact {
  std::string label;
  std::string key;  // In the parsable form.
  std::string value;
};
using Facts = std::vector<Fact>;

void print_labelled(std::string_view label, std::string_view value) {
  fmt::print("{:>24}: {}\n", label, value);
}

void print_facts(const Facts& facts, bool parsable) {
  for (const auto& [label, key, value] : facts) {
    if (parsable)
      fmt::print("{0}:{1}{2}{1}\n", key, value.find(':') == std::string::npos ? "" : "\"", value);
    else
      print_labelled(label, value);
  }
}

Facts versions() {
  const std::string own = fmt::format("Tessera {}", tessera_version());
  const std::string other{compat::open_mpi_version};
  return {{"Package", "package", own},
          {"Open MPI", "ompi:version:full", other},
          {"Tessera", "tessera:version:full", tessera_version()},
          {"MPI API", "mpi-api:version:full", fmt::format("{}.{}.0", MPI_VERSION, MPI_SUBVERSION)},
          {"Ident string", "ident", own}};
}

Facts paths(std::string_view wanted) {
  constexpr const char* folders[][3] = {{"Prefix", "prefix", ""},
                                        {"Exec_prefix", "exec_prefix", ""},
                                        {"Bindir", "bindir", "/bin"},
                                        {"Libdir", "libdir", "/lib"},
                                        {"Incdir", "incdir", "/include"},
                                        {"Mandir", "mandir", "/share/man"},
                                        {"Pkglibdir", "pkglibdir", "/lib/tessera"},
                                        {"Datadir", "datadir", "/share"},
                                        {"Sysconfdir", "sysconfdir", "/etc"}};
  Facts facts;
  std::vector<std::string> names;
  for (const auto& [label, name, folder] : folders) {
    names.emplace_back(name);
    if (wanted == "all" || wanted == name)
      facts.push_back({label, std::string{"path:"} + name, installation_prefix() + folder});
  }
  if (facts.empty())
    fail(MPI_ERR_ARG, "there is no folder \"{}\". Known: {}", wanted, mca::join(names, ", "));
  return facts;
}

Facts architecture() {
  utsname system{};
  ::uname(&system);
  const std::string_view machine = system.machine;
  return {{"Configured architecture", "config:arch",
           fmt::format("{}-{}-linux-gnu", machine, machine == "x86_64" ? "pc" : "unknown")}};
}

Facts configuration() {
  const auto fortran = [present = has_fortran_bindings()](const char* answer) {
    return present ? answer : "no";
  };
  return {{"C bindings", "bindings:c", "yes"},
          {"C++ bindings", "bindings:cxx", "no"},
          {"Fort mpif.h", "bindings:mpif.h", fortran("yes (all)")},
          {"Fort use mpi", "bindings:use_mpi", fortran("yes (full: ignore TKR)")},
          {"Fort use mpi_f08", "bindings:use_mpi_f08", fortran("yes")},
          {"Fort mpi_f08 subarrays", "bindings:use_mpi_f08:subarrays-supported", fortran("yes")},
          {"Java bindings", "bindings:java", "no"},
          {"C compiler", "compiler:c:command", "cc"},
          {"C++ compiler", "compiler:cxx:command", "c++"},
          {"Fort compiler", "compiler:fortran:command", has_fortran_bindings() ? "gfortran" : "none"},
          {"C profiling", "option:profiling:c", "yes"},
          {"Thread support", "option:threads", "posix (MPI_THREAD_MULTIPLE: yes)"},
          {"dl support", "option:dlopen", "yes"},
          {"Heterogeneous support", "options:heterogeneous", "no"},
          {"MPI extensions", "options:mpi_ext", "cuda, ftmpi, shortfloat"},
          {"Fault Tolerance support", "options:ft_support", "yes"},
          {"FT MPI support", "options:ft_mpi_support", "yes"}};
}

// Open MPI tells through parameters whether it takes buffers on a GPU.
Section built_with_cuda(const std::string& framework) {
  tessera_parameter parameter{};
  parameter.type = TESSERA_PARAMETER_BOOLEAN;
  parameter.help = "Whether the library takes buffers in CUDA's memory";
  const mca::Declaration declaration{framework, "base", framework + "_built_with_cuda_support", parameter};
  return {framework, "base", nullptr, "", {{declaration, "true", "true"}}};
}

void print_sections(std::span<const Section> sections, bool with_parameters, bool parsable) {
  if (parsable) return print_parsable_sections(sections, with_parameters);
  for (const Section& section : sections) {
    if (const tessera_component* descriptor = section.descriptor)
      print_labelled("MCA " + section.framework,
                     fmt::format("{} (MCA v{}.0.0, API v{}.0.0, Component v{})", section.component,
                                 descriptor->version, descriptor->interface_version, tessera_version()));
    if (!with_parameters) continue;
    for (const ListedParameter& listed : section.parameters) {
      print_labelled(fmt::format("MCA {} {}", section.framework, section.component),
                     fmt::format("parameter \"{}\" (current value: \"{}\", data source: {})",
                                 listed.declaration.name, listed.value, source_of(listed)));
      if (const char* help = listed.declaration.parameter.help) fmt::print("{:26}{}\n", "", help);
    }
  }
}

void print_components(const Options& options) {
  std::vector<Section> sections = gather_sections();
  const Section about_cuda[] = {built_with_cuda("mpi"), built_with_cuda("opal")};
  if (options.all || options.choices.empty()) {
    print_sections(sections, options.all, options.parsable);
    if (options.all || options.parsable) print_sections(about_cuda, true, options.parsable);
    return;
  }
  sections.insert(sections.end(), std::begin(about_cuda), std::end(about_cuda));
  for (const auto& [framework, components] : options.choices) {
    try {
      print_sections(choose_sections(sections, framework, components), true, options.parsable);
    } catch (const Error& absence) {
      // Scripts ask in order to learn whether there is such a thing, and take an empty listing for "no".
      fmt::print(stderr, "ompi_info: in Tessera, {}\n", absence.what());
    }
  }
}

}  // namespace

void run_as_ompi_info(std::span<char* const> arguments) {
  const Options options = read_options(Arguments{arguments});
  if (options.help) return fmt::print("{}", usage);
  const bool whole = options.all || !options.asks_for_a_part();

  if (whole || (options.version && options.parsable))
    print_facts(versions(), options.parsable);
  else if (options.version)
    fmt::print("Open MPI v{}\n\nThis is Tessera, which runs programs built for that MPI.\n",
               compat::open_mpi_version);
  if (whole) print_facts(paths(options.all ? "all" : "prefix"), options.parsable);
  for (const std::string& name : options.paths) print_facts(paths(name), options.parsable);
  if (whole || options.architecture) print_facts(architecture(), options.parsable);
  if (whole || options.configuration) print_facts(configuration(), options.parsable);
  if (whole || !options.choices.empty()) print_components(options);
}

}  // namespace tessera::listing
