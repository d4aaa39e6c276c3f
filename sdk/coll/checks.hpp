// The rules of coll.h for what a coll or bcol hands over. Each returns what is wrong, or null.
#pragma once

#include <tessera/abi.h>
#include <tessera/coll.h>

#include <cstddef>

namespace tessera::plugin {

inline const char* fault_of_module(const tessera_coll_module& module) {
  if (module.size < offsetof(tessera_coll_module, destroy) + sizeof module.destroy)
    return "gives a module whose size is not set";
  return module.start == nullptr || module.destroy == nullptr ? "gives a module that lacks start or destroy"
                                                              : nullptr;
}

// `result`, `state` and `task` are what the module's `start` has left.
inline const char* fault_of_start(const tessera_coll_module& module, int result, const void* state,
                                  const tessera_coll_task* task) {
  if (result < 0 && result != TESSERA_COLL_DECLINED)
    return "returns neither an error class nor TESSERA_COLL_DECLINED from start";
  if (state != nullptr && module.forget == nullptr) return "keeps a state, but its module lacks forget";
  if (task == nullptr) return nullptr;
  if (result != MPI_SUCCESS) return "gives a task for a call that it has not started";
  return task->advance == nullptr || task->destroy == nullptr ? "gives a task that lacks advance or destroy"
                                                              : nullptr;
}

}  // namespace tessera::plugin
