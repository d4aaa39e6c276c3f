#include "bindings/compat/redirect/unsupported.hpp"

#include "bindings/compat/redirect/system.hpp"
#include "bindings/linkage/features.hpp"

namespace tessera::redirect {
namespace {

[[noreturn]] void refuse(std::string_view culprit, std::string_view deed, std::string_view what) {
  static constinit Text message;
  message = {"tessera: ",
             culprit,
             deed,
             what,
             ". Tessera has no drop-in library for that. Build it with Tessera's ",
             "compiler wrappers, or run it with its own MPI.\n"};
  // Once is enough: by then mpiexec has seen the first rank fail, and ended the others.
  if (const std::string_view rank = variable("PMI_RANK"); !rank.empty() && rank != "0") sleep_a_second();
  exit_saying(message);
}

}  // namespace

void refuse_if_unsupported(const LoadedObject& object, bool is_drop_in) {
  const bool is_mpi =
      compat::is_another_mpi(file_name_of(object.path())) && !compat::is_native_library(object.soname());
  if (is_drop_in || (!is_mpi && !object.needs_library(compat::is_foreign_library))) return;
  // ldd and tessera_info run nothing, and want the whole list.
  if (!variable("LD_TRACE_LOADED_OBJECTS").empty()) return;

  const std::string_view program = start.arguments[0] != nullptr ? start.arguments[0] : "the program";
  if (is_mpi) refuse(program, " was built for ", object.path());
  const std::string_view symbol =
      object.find_import([](std::string_view name) { return compat::lacking_feature(name) != nullptr; });
  if (!symbol.empty())
    refuse(object.path().empty() ? program : object.path(), " was built for another MPI, and uses ",
           compat::lacking_feature(symbol));
}

}  // namespace tessera::redirect
