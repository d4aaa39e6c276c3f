#include "frameworks/pmi/spawn.hpp"

#include "core/error.hpp"
#include "frameworks/pmi/pmi.hpp"

namespace tessera::pmi {

SpawnedJob spawn(std::span<const Program>, std::string_view) {
  fail(MPI_ERR_SPAWN, "the pmi component {} cannot start processes", component_name());
}

std::optional<std::string> spawn_failure(SpawnedJob) { return std::nullopt; }

std::optional<std::string> message_from_parent() { return std::nullopt; }

void publish_name(std::string_view, std::string_view) {
  fail(MPI_ERR_SERVICE, "the pmi component {} keeps no names", component_name());
}

void unpublish_name(std::string_view, std::string_view) {
  fail(MPI_ERR_SERVICE, "the pmi component {} keeps no names", component_name());
}

std::string look_up_name(std::string_view) {
  fail(MPI_ERR_NAME, "the pmi component {} keeps no names", component_name());
}

}  // namespace tessera::pmi
