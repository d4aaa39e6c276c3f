// For running a collective in each of its forms: blocking, nonblocking and persistent, with either width of
// count.
#pragma once

#include "support/support.hpp"

#define FORMS(Name, Iname) \
  MPI_##Name, MPI_##Name##_c, MPI_##Iname, MPI_##Iname##_c, MPI_##Name##_init, MPI_##Name##_init_c

// An array that serves for either width.
class Numbers {
 public:
  Numbers() = default;
  explicit Numbers(const Ints& numbers) : narrow_{numbers}, wide_(numbers.begin(), numbers.end()) {}

  int at(std::size_t index) const { return narrow_.at(index); }
  operator const int*() const { return narrow_.data(); }
  operator const MPI_Count*() const { return wide_.data(); }

 private:
  Ints narrow_;
  std::vector<MPI_Count> wide_;
};

// A buffer of blocks, and the arguments that describe it. Ragged blocks lie in reverse order, with gaps.
struct Blocks {
  Blocks(const std::vector<Ints>& contents, bool ragged);

  // A buffer of the same size with only that block in it, or with none if it is negative.
  Ints blank_but(int kept) const;

  Ints data;
  Numbers counts;
  Numbers displacements;
  Numbers byte_displacements;
  std::vector<MPI_Datatype> types;
};

enum class Form { blocking, blocking_c, nonblocking, nonblocking_c, persistent, persistent_c };

inline auto every_form() {
  return testing::Values(Form::blocking, Form::blocking_c, Form::nonblocking, Form::nonblocking_c,
                         Form::persistent, Form::persistent_c);
}

class InEveryForm : public testing::TestWithParam<Form> {
 protected:
  static bool is_large_form() { return static_cast<int>(GetParam()) % 2 == 1; }

  static void carry_out(auto blocking, auto blocking_c, auto nonblocking, auto nonblocking_c, auto persistent,
                        auto persistent_c, const auto&... arguments) {
    MPI_Request request = MPI_REQUEST_NULL;
    const Form form = GetParam();
    if (form == Form::blocking) blocking(arguments...);
    if (form == Form::blocking_c) blocking_c(arguments...);
    if (form == Form::nonblocking) nonblocking(arguments..., &request);
    if (form == Form::nonblocking_c) nonblocking_c(arguments..., &request);
    if (form == Form::persistent) persistent(arguments..., MPI_INFO_NULL, &request);
    if (form == Form::persistent_c) persistent_c(arguments..., MPI_INFO_NULL, &request);
    if (form >= Form::persistent) MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (form >= Form::persistent) MPI_Request_free(&request);
  }
};
