// mpicc, mpicxx, mpifort and their kin: one program, which learns its language from its name.
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/os/installation.hpp"
#include "tools/wrappers/command.hpp"

namespace tessera::wrapper {
namespace {

struct Language {
  const char* name;
  const char* compiler;
  const char* variable;
  const char* open_mpi_variable;
  const char* mpich_variable;
  Words libraries{"mpi_abi"};
};

Language language_of(std::string_view program) {
  for (const std::string_view mark : {"fort", "f90", "f77"})
    if (program.find(mark) != program.npos)
      return {"Fortran", "gfortran", "TESSERA_FC", "OMPI_FC", "MPICH_FC", {"mpi_fortran", "mpi_abi"}};
  for (const std::string_view mark : {"cxx", "c++", "CC"})
    if (program.find(mark) != program.npos) return {"C++", "c++", "TESSERA_CXX", "OMPI_CXX", "MPICH_CXX"};
  return {"C", "cc", "TESSERA_CC", "OMPI_CC", "MPICH_CC"};
}

Words compiler_for(const Language& language) {
  for (const char* variable : {language.variable, language.open_mpi_variable, language.mpich_variable}) {
    const char* value = std::getenv(variable);
    if (!value || mca::trim(value).empty()) continue;
    // A path with spaces, or else a command such as "ccache gcc".
    if (::access(value, X_OK) == 0) return {value};
    const std::vector<std::string_view> words = mca::items(value, " \t");
    return {words.begin(), words.end()};
  }
  return {language.compiler};
}

// A build without Fortran keeps its wrappers, or else another MPI's would be found further along PATH.
void require_bindings(const Language& language) {
  const std::string library =
      fmt::format("{}/lib/lib{}.so", installation_prefix(), language.libraries.front());
  if (::access(library.c_str(), F_OK) != 0)
    fail(MPI_ERR_OTHER,
         "this installation has no {} bindings ({} is missing). Install {} and build Tessera again",
         language.name, library, language.compiler);
}

// Executes the compiler in place of this process, or throws.
void become(const Words& command, const Language& language) {
  // With TESSERA_CC=mpicc the wrapper would call itself for ever. Deep nesting has no other use.
  constexpr const char* depth_variable = "TESSERA_WRAPPER_DEPTH";
  const char* depth_text = std::getenv(depth_variable);
  const std::int64_t depth = mca::to_integer(depth_text ? depth_text : "").value_or(0);
  if (depth >= 8)
    fail(MPI_ERR_OTHER, "the wrapper calls itself; set {} to a real compiler", language.variable);
  ::setenv(depth_variable, std::to_string(depth + 1).c_str(), 1);

  const std::vector<const char*> words = mca::c_strings(command);
  ::execvp(words.front(), const_cast<char* const*>(words.data()));
  fail(MPI_ERR_OTHER, "cannot run the {} compiler \"{}\": {}. Install it, or name another in {}",
       language.name, command.front(), std::strerror(errno), language.variable);
}

void run(std::string_view program, const Words& arguments) {
  if (const std::string lack = lack_of_installation(); !lack.empty()) fail(MPI_ERR_OTHER, "{}", lack);
  const Language language = language_of(program);
  const Action action = plan(compiler_for(language), installation_prefix(), arguments, language.libraries);
  if (action.kind == Action::Kind::run || action.kind == Action::Kind::show) require_bindings(language);
  if (action.kind == Action::Kind::show_help) fmt::print("{}", help_text(program));
  if (action.kind == Action::Kind::run) become(action.words, language);
  if (action.kind == Action::Kind::show) fmt::print("{}\n", quote(action.words));
  if (action.kind == Action::Kind::show_version)
    fmt::print("{}: Tessera {} (Language: {})\n", program, tessera_version(), language.name);
}

}  // namespace
}  // namespace tessera::wrapper

int main(int argc, char** argv) {
  std::string_view program = argv[0];
  program.remove_prefix(program.rfind('/') + 1);
  try {
    tessera::wrapper::run(program, {argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}.\n", program, error.what());
    return 1;
  }
}
