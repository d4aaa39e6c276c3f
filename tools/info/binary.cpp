#include "tools/info/binary.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include <tessera/search_path.hpp>
#include "bindings/linkage/features.hpp"
#include "bindings/linkage/mixture.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/base/variables.hpp"
#include "core/os/descriptor.hpp"
#include "core/os/elf_file.hpp"
#include "core/os/installation.hpp"
#include "tools/binaries/linkage.hpp"
#include "tools/binaries/own_mpi.hpp"

namespace tessera::listing {
namespace {

using binaries::Linkage;
using Names = std::set<std::string>;

std::string joined(const Names& names, std::string_view separator) {
  return mca::join(std::vector(names.begin(), names.end()), separator);
}

// A bare name is looked for along PATH and then in the working directory, as mpiexec does.
std::string locate(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  const char* const setting = std::getenv("PATH");
  return plugin::find_program(name, setting != nullptr ? setting : "").value_or("./" + name);
}

void require_binary(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  char start[4] = {};
  if (file.get() < 0 || ::read(file.get(), start, sizeof start) < 0)
    fail(MPI_ERR_ARG, "cannot read \"{}\": {}", path, std::strerror(errno));
  if (std::string_view{start, sizeof start} != "\177ELF")
    fail(MPI_ERR_ARG, "\"{}\" is {}; name the program that it runs, or the library that uses MPI", path,
         start[0] == '#' ? "a script" : "neither a program nor a library");
}

// A library such as a Python module also lacks the symbols of the program that loads it, so only those of MPI
// count.
bool belongs_to_mpi(std::string_view name) {
  const std::string symbol = mca::lower_case(name);
  constexpr std::string_view prefixes[] = {"mpi",   "pmpi",  "qmpi",    "__mpi",    "ompi_",    "opal_",
                                           "orte_", "i_mpi", "_zn3mpi", "_znk3mpi", "_ztvn3mpi"};
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return symbol.starts_with(prefix); });
}

Linkage linkage_under_mpiexec(const std::string& path) {
  std::vector<std::string> environment = own_environment();
  set_variable(environment, "LD_AUDIT=" + installation_prefix() + compat::auditor_file);
  set_variable(environment, "LD_WARN=1");
  set_variable(environment, "LD_BIND_NOW=1");
  return binaries::linkage_of(path, environment);
}

std::string mixture_of(const std::string& binary, const Linkage& linkage) {
  std::vector<compat::Part> parts;
  const auto add = [&](const std::string& path) {
    const ElfFile file(path);
    parts.push_back(
        {path, file.needed_libraries(), binaries::has_note(file, compat::compiled_with_own_header)});
  };
  add(binary);
  std::ranges::for_each(linkage.libraries, add);
  return compat::describe_mixture(parts);
}

struct Findings {
  Names families;
  Names missing_symbols;
  Names obstacles;
};

Findings judge(const std::string& binary, const Linkage& linkage) {
  Findings findings;
  const auto note_library = [&](const std::string& path) {
    const std::string name = path.substr(path.rfind('/') + 1);
    if (path.starts_with(installation_prefix() + compat::open_mpi_folder)) {
      findings.families.emplace("Open MPI");
    } else if (path.starts_with(installation_prefix() + compat::mpich_folder)) {
      findings.families.emplace(compat::mpich_family);
    } else if (compat::is_native_library(name)) {
      findings.families.emplace("Tessera (the standard ABI)");
    } else if (compat::is_another_mpi(name)) {
      findings.families.insert(name);
      findings.obstacles.insert("there is no drop-in library for " + name);
    }
  };
  std::ranges::for_each(linkage.libraries, note_library);
  std::ranges::for_each(linkage.missing_libraries, note_library);
  if (const std::string mixture = mixture_of(binary, linkage); !mixture.empty())
    findings.obstacles.insert(mixture);
  if (binaries::has_mpi_inside(binary)) {
    findings.families.emplace("an MPI that is linked into it");
    findings.obstacles.emplace("it keeps its own MPI. Build it again with Tessera's compiler wrappers");
  }
  if (!linkage.missing_libraries.empty())
    findings.obstacles.insert("it needs " + joined(linkage.missing_libraries, ", ") +
                              ", which cannot be found");

  bool is_explained = false;
  for (const std::string& symbol : linkage.missing_symbols) {
    if (belongs_to_mpi(symbol)) findings.missing_symbols.insert(symbol);
    if (const char* feature = compat::lacking_feature(symbol)) {
      findings.obstacles.insert(fmt::format("it uses {}, which the drop-in libraries lack", feature));
      is_explained = true;
    }
  }
  if (!findings.missing_symbols.empty() && !is_explained) findings.obstacles.emplace("symbols are missing");
  return findings;
}

}  // namespace

bool report_on_binary(const std::string& name) {
  const std::string path = locate(name);
  require_binary(path);
  const Linkage linkage = linkage_under_mpiexec(path);
  if (!linkage.is_dynamic)
    fail(MPI_ERR_ARG,
         "\"{}\" is linked statically, or is for another kind of machine. If it has an MPI inside, build it "
         "again with Tessera's compiler wrappers",
         path);

  const Findings findings = judge(path, linkage);
  fmt::print("Binary:          {}\n", path);
  fmt::print("Built for:       {}\n", findings.families.empty() ? "no MPI, unless it opens one while it runs"
                                                                : joined(findings.families, " and "));
  fmt::print("Missing symbols: {}\n",
             findings.missing_symbols.empty() ? "none" : joined(findings.missing_symbols, " "));
  if (findings.obstacles.empty())
    fmt::print("Will run:        yes\n");
  else
    fmt::print("Will run:        no; {}\n", joined(findings.obstacles, "; "));
  return findings.obstacles.empty();
}

}  // namespace tessera::listing
