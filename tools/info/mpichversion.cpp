#include <algorithm>
#include <cstdio>

#include "bindings/linkage/versions.hpp"
#include "core/base/error.hpp"
#include "core/os/installation.hpp"
#include "tools/info/listing.hpp"
#include "tools/info/other_names.hpp"

namespace tessera::listing {
namespace {

constexpr std::string_view usage = R"(Usage: mpichversion [OPTION]...
Describes Tessera to scripts that expect MPICH. People will prefer tessera_info.

  -v, --version    the newest MPICH whose programs Tessera runs
  --date           no date, since this is no release of MPICH
  -d, --device     Tessera and its version
  -c, --configure  the installation's folder
  -b, --compiler   the compilers that the wrappers run by default
  --features       what MPICH calls optional features
  --custom         what this is
  -h, --help       this text
)";

struct Line {
  std::string_view option;
  std::string_view short_option;
  std::string_view label;
  std::string value;
};

std::string introduction() {
  return fmt::format("This is Tessera {}, which runs programs built for MPICH", tessera_version());
}

std::vector<Line> all_lines() {
  const char* const fortran = has_fortran_bindings() ? "gfortran" : "";
  return {{"-version", "-v", "Version", std::string(compat::mpich_version)},
          {"-date", "", "Release date", "none"},
          {"-device", "-d", "Device", fmt::format("Tessera {}", tessera_version())},
          {"-configure", "-c", "configure", "--prefix=" + installation_prefix()},
          {"-compiler", "-b", "CC", "cc"},
          {"-compiler", "-b", "CXX", "c++"},
          {"-compiler", "-b", "F77", fortran},
          {"-compiler", "-b", "FC", fortran},
          {"-features", "", "features", ""},
          {"-custom", "", "Custom Information", introduction()}};
}

bool asks_for(std::string_view typed, const Line& line) {
  return typed.substr(typed.starts_with("--") ? 1 : 0) == line.option ||
         (typed == line.short_option && !typed.empty());
}

}  // namespace

void run_as_mpichversion(std::span<char* const> arguments) {
  const std::vector<Line> lines = all_lines();
  for (const std::string_view typed : arguments) {
    if (typed == "-h" || typed == "-help" || typed == "--help") return fmt::print("{}", usage);
    if (std::ranges::none_of(lines, [&](const Line& line) { return asks_for(typed, line); }))
      fail(MPI_ERR_ARG, "unknown option \"{}\"; try --help", typed);
  }

  bool has_named_tessera = false;
  for (const Line& line : lines) {
    const auto asks = [&](const char* typed) { return asks_for(typed, line); };
    if (!arguments.empty() && std::ranges::none_of(arguments, asks)) continue;
    // Scripts cut at the tab, as older versions of MPICH have one.
    fmt::print("{:<18}\t{}\n", fmt::format("MPICH {}:", line.label), line.value);
    has_named_tessera |= line.value.find("Tessera ") != std::string::npos;
  }
  // A script that asks for one line takes all of the output for it, so this goes to standard error, and last.
  std::fflush(stdout);
  if (!has_named_tessera) fmt::print(stderr, "{}.\n", introduction());
}

}  // namespace tessera::listing
