// Dynamic processes: the launcher starts jobs, and keeps the names of services.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "info/key_values.hpp"

namespace tessera::runtime {

struct Program {
  std::string command;
  std::vector<std::string> arguments;  // Without the command.
  int count = 0;
  KeyValues hints;  // The user's info, whole.
};

struct SpawnedJob {
  std::optional<std::uint64_t> number;             // The launcher's, if it reports failures.
  std::chrono::steady_clock::time_point deadline;  // Otherwise the job counts as failed from then on.
};

// Starts one job of all these programs, whose ranks can then read `message`: at most 255 letters, digits and
// any of ",.:-". It does not wait for them to call MPI. Throws MPI_ERR_SPAWN with the cause.
SpawnedJob spawn(std::span<const Program> programs, std::string_view message);

// Why that job will never connect to its parent, as far as the launcher tells: a rank has ended, say. It is
// asked a few times a second until they have connected.
std::optional<std::string> spawn_failure(const SpawnedJob& job);

// Nothing unless this job was spawned. Cheap in that case.
std::optional<std::string> message_from_parent();

// These throw MPI_ERR_SERVICE, or for a name that is not there MPI_ERR_NAME from the look-up.
void publish_name(std::string_view service, std::string_view port);
void unpublish_name(std::string_view service, std::string_view port);
std::string look_up_name(std::string_view service);

}  // namespace tessera::runtime
