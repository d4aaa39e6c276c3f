// Error classes and codes, predefined and the user's.
//
// A failed call returns its class as its code, so programs may compare the two directly. What went wrong in
// detail is kept for the most recent failure of each class, and MPI_Error_string adds it.
#pragma once

#include <string>
#include <string_view>

#include "core/base/error.hpp"

namespace tessera {

// These two raise MPI_ERR_ARG for an unknown code.
int class_of(int code);
std::string error_string(int code);

// "invalid rank", with no details. Never throws for the code.
std::string class_text(int code);

void remember_failure(int error_class, std::string details);

// Both are called from a catch block. The second remembers the failure.
Error caught_error();
int class_of_caught() noexcept;

int add_error_class();
int add_error_code(int error_class);
void add_error_string(int code, std::string_view text);
void remove_error_class(int error_class);
void remove_error_code(int code);
void remove_error_string(int code);
int& last_used_error_code();

// For the C boundary to plugins, which no exception may cross.
template <class Function>
int error_class_of(Function function) noexcept {
  try {
    function();
    return MPI_SUCCESS;
  } catch (...) {
    return class_of_caught();
  }
}

}  // namespace tessera
