#include "core/report/initial_errhandler.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/mca/parameters.hpp"
#include "core/mca/settings.hpp"

namespace tessera {
namespace {

constexpr const char* names = "mpi_errors_are_fatal,mpi_errors_abort,mpi_errors_return";

const Param<InitialErrhandler> chosen{initial_errhandler_key,
                                      InitialErrhandler::errors_are_fatal,
                                      "The error handler until the program sets one, also before MPI_Init",
                                      {.choices = names}};

}  // namespace

InitialErrhandler initial_errhandler() {
  load_parameters();
  return *chosen;
}

std::string_view initial_errhandler_name() {
  return mca::split(names, ',')[static_cast<std::size_t>(initial_errhandler())];
}

std::string initial_errhandler_entry(std::string_view name, std::string_view origin) {
  const std::string word = mca::lower_case(name);
  if (std::ranges::count(mca::split(names, ','), word) == 0)
    fail(MPI_ERR_INFO_VALUE, "{} is \"{:.80}\", but must be one of {}", origin, name,
         mca::replace_all(names, ",", ", "));
  return fmt::format("{}{}={}", mca::variable::ours, initial_errhandler_key, word);
}

}  // namespace tessera
