// Gives each modelled process its own copy of the variables of the library that holds the product's code.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "explorer.hpp"

namespace tessera::interleaving {

class ProcessImages {
 public:
  ProcessImages();  // Each is as the library was loaded.

  void switch_to(int process);
  // Saves the current process's variables, so that a copy of this object holds them all.
  void put_aside();

 private:
  static constexpr int none = -1;

  std::array<std::vector<std::byte>, most_threads> images_;
  int current_ = none;
};

}  // namespace tessera::interleaving
