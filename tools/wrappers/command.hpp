// What a compiler wrapper does with its arguments. Nothing here touches the system.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tessera::wrapper {

using Words = std::vector<std::string>;

struct Action {
  enum class Kind { run, show, show_version, show_help };
  Kind kind = Kind::run;
  Words words;
};

// Throws for a -showme: query that it does not know.
Action plan(Words compiler, const std::string& prefix, std::span<const std::string> arguments,
            const Words& libraries = {"mpi_abi"});

// The man page and the completion are made from this.
std::string help_text(std::string_view program);

// One line that a shell, CMake's FindMPI and Meson all split into the same words again.
std::string quote(std::span<const std::string> words);

}  // namespace tessera::wrapper
