#include "bindings/c/dynamic_adapters.hpp"

#include <algorithm>

#include "bindings/arguments/arguments.hpp"
#include "bindings/c/private_api.hpp"
#include "engine/comm/create.hpp"
#include "instance/process_sets.hpp"

namespace tessera {
namespace {

constinit thread_local int error_codes_stored = 0;

runtime::Program checked_program(const SpawnArguments& given, int index) {
  runtime::Program program;
  program.command =
      checked_string("command", checked_array("array_of_commands", given.commands, 1).data()[index]);
  program.count =
      checked_length("maxprocs", checked_array("array_of_maxprocs", given.process_counts, 1).data()[index]);
  program.hints =
      entries_of(optional_object<Info>("info", checked_array("array_of_info", given.infos, 1).data()[index]));
  char** argument = given.argument_lists != nullptr ? given.argument_lists[index] : nullptr;
  for (; argument != nullptr && *argument != nullptr; ++argument) program.arguments.emplace_back(*argument);
  return program;
}

}  // namespace

PortRequest checked_port_request(const char* port_name, MPI_Info info) {
  if (port_name == nullptr) fail(MPI_ERR_PORT, "port_name is a null pointer");
  return {port_name, entries_of(optional_object<Info>("info", info))};
}

Ref<Communicator> spawn(Communicator& parent, Rank root, const SpawnArguments& arguments, int* error_codes) {
  const auto checked_programs = [&] {
    std::vector<runtime::Program> programs(checked_length("count", arguments.count));
    for (int index = 0; index < arguments.count; ++index) programs[index] = checked_program(arguments, index);
    return programs;
  };
  return spawn(parent, root, checked_programs, [&](int count, int outcome) {
    error_codes_stored = error_codes != MPI_ERRCODES_IGNORE ? count : 0;
    std::fill_n(error_codes, error_codes_stored, outcome);
  });
}

Ref<Communicator> communicator_for_joining() {
  const Communicator* self = find_object<Communicator>(MPI_COMM_SELF);
  return create_from_group(*group_of_process_set("mpi://SELF", world_model), "join", world_model,
                           self != nullptr ? *self->error_handler : initial_error_handler());
}

}  // namespace tessera

int MPIX_Tessera_take_count_of_error_codes() { return std::exchange(tessera::error_codes_stored, 0); }
