#include "instance/world.hpp"

#include <pthread.h>

#include <atomic>
#include <memory>

#include "core/sync/lock.hpp"
#include "core/sync/wait.hpp"
#include "engine/comm/create.hpp"
#include "engine/dynamic/connection.hpp"
#include "engine/messaging/worker.hpp"
#include "frameworks/hook/hook.hpp"
#include "info/info.hpp"
#include "info/memory_kinds.hpp"
#include "instance/finalize_barrier.hpp"
#include "instance/hooks.hpp"
#include "instance/instance.hpp"
#include "instance/process_sets.hpp"
#include "instance/thread_level.hpp"
#include "runtime/job.hpp"

namespace tessera::world {
namespace {

enum class Phase { before, running, finalizing, after };

constinit std::atomic<Phase> phase{Phase::before};
constinit Instance* instance = nullptr;
constinit Communicator* parent_communicator = nullptr;  // Its reference is the user's to free.
constinit ContextId finalize_context{};                 // Not the world's, which the user may revoke.
constinit std::atomic<int> level{MPI_THREAD_SINGLE};
constinit pthread_t main_thread{};

Ref<Communicator> make_predefined(const char* name, const char* process_set, ContextBlock& contexts) {
  Ref<Communicator> communicator = main_worker().make_communicator(
      group_of_process_set(process_set, world_model), contexts.take(), world_model, initial_error_handler());
  communicator->name = name;
  communicator->spare_contexts = contexts.take_block(contexts.size() / 2);
  agree_on_components(*communicator);
  return communicator;
}

KeyValues describe_launch() {
  KeyValues entries;
  entries.set("maxprocs", std::to_string(runtime::size()));
  entries.set("thread_level", name_of_thread_level(level));
  entries.set(memory_kinds_key, memory_kinds_requested_at_launch());
  return entries;
}

}  // namespace

void initialize(int thread_level) {
  if (phase == Phase::after)
    fail(MPI_ERR_OTHER, "MPI_Finalize has been called; only a session can use MPI again");
  if (phase != Phase::before) fail(MPI_ERR_OTHER, "MPI is initialised already");
  name_of_thread_level(thread_level);
  const bool had_hooks = hook::has_any();
  auto opened = std::make_unique<Instance>(thread_level == MPI_THREAD_MULTIPLE);

  ContextBlock contexts = ContextBlock::initial();
  finalize_context = contexts.take();
  Predefined<Communicator>::define(MPI_COMM_WORLD,
                                   make_predefined("MPI_COMM_WORLD", "mpi://WORLD", contexts));
  Predefined<Communicator>::define(MPI_COMM_SELF, make_predefined("MPI_COMM_SELF", "mpi://SELF", contexts));
  // Now that all ranks have started, their CPU masks are known.
  configure_waiting(&runtime::record().doorbell, runtime::job_services().crowded() != 0);

  parent_communicator = connect_to_parent(*find_object<Communicator>(MPI_COMM_WORLD)).release();

  instance = opened.release();
  level = thread_level;
  main_thread = pthread_self();
  add_to_environment(describe_launch());
  phase = Phase::running;
  if (!had_hooks) hook::report_starting_call(current_call());
}

void finalize() {
  if (phase == Phase::before) fail(MPI_ERR_OTHER, "MPI_Init has not been called");
  if (phase != Phase::running) fail(MPI_ERR_OTHER, "MPI_Finalize has been called already");
  Communicator& everyone = *find_object<Communicator>(MPI_COMM_WORLD);
  close(*find_object<Communicator>(MPI_COMM_SELF));
  close(everyone);
  phase = Phase::finalizing;
  finish_sends(world_model);

  // No rank exits while a peer may still need its answer, such as to the cancel of a send.
  finalize_barrier(*main_worker().make_communicator(everyone.group(), finalize_context, world_model,
                                                    fatal_error_handler()));
  tell_hooks_of_end(world_model);

  Ref<Communicator>::adopt(std::exchange(parent_communicator, nullptr));
  Predefined<Communicator>::undefine(MPI_COMM_SELF);
  Predefined<Communicator>::undefine(MPI_COMM_WORLD);
  delete std::exchange(instance, nullptr);
  phase = Phase::after;
}

MPI_Comm parent() { return parent_communicator != nullptr ? handle_of(*parent_communicator) : MPI_COMM_NULL; }

void note_freeing(const Communicator& communicator) {
  if (&communicator == parent_communicator) parent_communicator = nullptr;
}

bool was_initialized() { return phase != Phase::before; }
bool was_finalized() { return phase == Phase::after; }

int thread_level() { return level; }
bool in_main_thread() { return was_initialized() && pthread_equal(main_thread, pthread_self()) != 0; }

}  // namespace tessera::world
