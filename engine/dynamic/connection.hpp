// The calls that make an intercommunicator with another job. Only the root calls `at_root`, for the arguments
// that count there alone; if it throws, all ranks fail.
#pragma once

#include <functional>

#include "engine/objects/communicator/communicator.hpp"
#include "runtime/spawn.hpp"

namespace tessera {

std::string open_port();
void close_port(std::string_view name);

struct PortRequest {
  std::string_view name;
  KeyValues hints;
};

Ref<Communicator> accept_on_port(Communicator& local, Rank root, const std::function<PortRequest()>& at_root);
Ref<Communicator> connect_to_port(Communicator& local, Rank root,
                                  const std::function<PortRequest()>& at_root);
Ref<Communicator> join_over_socket(Communicator& self, int socket);

// `set_error_codes` is given the number of processes that were asked for and the outcome, on all ranks.
Ref<Communicator> spawn(Communicator& local, Rank root,
                        const std::function<std::vector<runtime::Program>()>& at_root,
                        const std::function<void(int count, int outcome)>& set_error_codes);

// Null unless this job was spawned.
Ref<Communicator> connect_to_parent(Communicator& world);

}  // namespace tessera
