// Reads the command line of tessera_info or ompi_info, whose options take one dash or two.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace tessera::listing {

// The operands of --param.
struct Choice {
  std::string framework;
  std::string components;
};

class Arguments {
 public:
  explicit Arguments(std::span<char* const> arguments) : rest_{arguments} {}

  // Moves on to the next option. Returns false at the end.
  bool advance() {
    if (rest_.empty()) return false;
    option_ = take();
    return true;
  }

  std::string_view option() const { return option_; }  // As typed.

  // `names` have one dash each, and spaces between them.
  bool is(std::string_view names) const {
    return std::ranges::count(mca::items(names, " "), option_.substr(option_.starts_with("--") ? 1 : 0)) > 0;
  }

  bool has_operand() const { return !rest_.empty() && rest_.front()[0] != '-'; }

  // Throws if there is none; `expected` completes "OPTION needs".
  std::string take_operand(std::string_view expected) {
    if (!has_operand()) fail(MPI_ERR_ARG, "{} needs {}", option_, expected);
    return take();
  }

  Choice take_choice() {
    std::string framework = take_operand("a framework and a component, as in \"btl sm\"");
    return {std::move(framework), take_operand("a component or \"all\" after the framework")};
  }

 private:
  const char* take() { return std::exchange(rest_, rest_.subspan(1)).front(); }

  std::span<char* const> rest_;
  std::string_view option_;
};

}  // namespace tessera::listing
