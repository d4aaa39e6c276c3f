#include "instance/tool/interface.hpp"

#include "instance/tool/control_variables.hpp"
#include "instance/tool/events.hpp"
#include "instance/tool/performance_variables.hpp"
#include "instance/tool/watcher.hpp"

namespace tessera::tool {
namespace {

constinit int users = 0;

}  // namespace

void initialize() { ++users; }

void finalize() {
  if (--users > 0) return;
  stop_watching();
  control_handles().clear();
  sessions().clear();
  forget_registrations();
}

void require_initialized() {
  if (users == 0) refuse(MPI_T_ERR_NOT_INITIALIZED);
}

}  // namespace tessera::tool
