#pragma once

#include <string>

namespace tessera::mca {

// From weakest to strongest.
enum class Source {
  launcher,
  system_file,
  user_file,
  tune_file,
  open_mpi_environment,
  environment,
  command_line,
  tool,
  override_file,
};

// One NAME = VALUE as it was given, before it is known whether there is such a parameter.
struct Setting {
  std::string name;
  std::string value;
  Source source = Source::launcher;
  std::string place;       // "file:line", or the environment variable.
  bool open_mpis = false;  // Given under a name of Open MPI's, so it is no mistake if it means nothing here.

  // Completes a sentence: "in /etc/x.conf:4", "on the command line".
  std::string where() const;
};

}  // namespace tessera::mca
