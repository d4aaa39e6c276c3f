// The C++ layer over coll.h. A component is a class:
//
//   struct Module {
//     static constexpr auto operations = operation_set({TESSERA_BARRIER});
//     Task start(Call call) { return my_barrier(call.team()); }
//   };
//   constexpr tessera_coll table = coll_table<Module>();
//
// It may also have a constructor that takes the `const tessera_team&`, a `static bool serves(const
// tessera_team&)` (by default, all but intercommunicators), a constant `memory_kinds`, and a type `State`, of
// which each communicator gets one: `start` then takes a `State&` first. A `start` with a further
// `tessera_coll_task**` is that of coll.h.
#pragma once

#include <tessera/coll.h>

#include <initializer_list>
#include <memory>
#include <tessera/coll/team.hpp>

namespace tessera::plugin {

// A view of a tessera_coll_call; coll.h explains the fields.
class Call {
 public:
  Call(const tessera_coll_call& call) : call_{&call} {}

  const tessera_coll_call& raw() const { return *call_; }
  tessera_coll_operation operation() const { return call_->operation; }
  Team team() const { return {call_->team, call_->tag}; }
  Rank root() const { return call_->root; }
  bool is_root() const { return call_->team.rank == call_->root; }
  const tessera_operator* op() const { return call_->op; }
  bool in_place() const { return (call_->flags & TESSERA_COLL_IN_PLACE) != 0; }
  bool is_unordered() const { return (call_->flags & TESSERA_COLL_UNORDERED) != 0; }
  bool is_persistent() const { return (call_->flags & TESSERA_COLL_PERSISTENT) != 0; }

  Buffer send() const { return call_->send; }
  Buffer receive() const { return call_->receive; }

  // One rank's or neighbour's block, whether or not the blocks are equal.
  Buffer send_block(Rank index) const {
    return call_->send_blocks != nullptr ? Buffer{call_->send_blocks[index]} : send().block(index);
  }
  Buffer receive_block(Rank index) const {
    return call_->receive_blocks != nullptr ? Buffer{call_->receive_blocks[index]} : receive().block(index);
  }

  // Of either reduce-scatter: the part of the input whose result that rank gets.
  Buffer input_part(Rank rank) const {
    return call_->send_blocks != nullptr ? Buffer{call_->send_blocks[rank]}
                                         : send().items(rank * receive().count, receive().count);
  }

 private:
  const tessera_coll_call* call_;
};

constexpr std::uint32_t operation_set(std::initializer_list<tessera_coll_operation> operations) {
  std::uint32_t set = 0;
  for (const tessera_coll_operation operation : operations) set |= 1U << operation;
  return set;
}

inline constexpr std::uint32_t every_operation = (2U << TESSERA_NEIGHBOR_ALLTOALL) - 1;

constexpr bool is_rooted(tessera_coll_operation operation) {
  constexpr std::uint32_t rooted = operation_set(
      {TESSERA_BCAST, TESSERA_GATHER, TESSERA_GATHERV, TESSERA_SCATTER, TESSERA_SCATTERV, TESSERA_REDUCE});
  return (rooted >> operation & 1U) != 0;
}

constexpr bool is_scan(tessera_coll_operation operation) {
  return operation == TESSERA_SCAN || operation == TESSERA_EXSCAN;
}

// The value of a steering parameter that the team's ranks agreed on.
template <class T>
T agreed(const tessera_team& team, const Param<T>& parameter) {
  return static_cast<T>(
      services().coll->agreed(team.communicator, parameter.full_name(), parameter.record().number));
}

// Whether the user set coll_reproducible. A reduction must then combine as coll/basic does, or be declined.
inline bool must_be_reproducible(const tessera_team& team) {
  return services().coll->agreed(team.communicator, "coll_reproducible", 0) != 0;
}

// For the C boundary: turns what the layer throws into an error class.
template <class Function>
int without_exceptions(Function function) noexcept {
  try {
    return function();
  } catch (const Failure& failure) {
    return failure.error_class;
  } catch (const std::bad_alloc&) {
    return MPI_ERR_NO_MEM;
  }
}

namespace detail {

template <class Module>
struct ModuleAdapter : tessera_coll_module, Module {
  static constexpr bool has_state = requires { typename Module::State; };

  template <class... Arguments>
  explicit ModuleAdapter(const Arguments&... arguments)
      : tessera_coll_module{sizeof(tessera_coll_module), Module::operations, start_call, forget_state,
                            destroy_module},
        Module(arguments...) {}

  static ModuleAdapter* make_if_serving(const tessera_team& team) {
    if constexpr (requires { Module::serves(team); }) {
      if (!Module::serves(team)) return nullptr;
    } else {
      if (team.communicator->remote_size != 0) return nullptr;
    }
    if constexpr (std::is_constructible_v<Module, const tessera_team&> && !std::is_aggregate_v<Module>) {
      return new ModuleAdapter{team};
    } else {
      return new ModuleAdapter{};
    }
  }

  static int query(const tessera_team* team, tessera_coll_module** module) noexcept {
    return without_exceptions([&] {
      *module = make_if_serving(*team);
      return MPI_SUCCESS;
    });
  }

  template <class... Arguments>
  static int start_with(Module& module, tessera_coll_task** task, Arguments&&... arguments) {
    if constexpr (requires { module.start(arguments..., task); }) {
      return module.start(arguments..., task);
    } else {
      return Execution::launch(module.start(arguments...), task);
    }
  }

  static int start_call(tessera_coll_module* raw, void** state, const tessera_coll_call* call,
                        tessera_coll_task** task) noexcept {
    Module& module = *static_cast<ModuleAdapter*>(raw);
    return without_exceptions([&] {
      if constexpr (has_state) {
        if (*state == nullptr) [[unlikely]]
          *state = std::make_unique<typename Module::State>().release();
        return start_with(module, task, *static_cast<typename Module::State*>(*state), Call{*call});
      } else {
        return start_with(module, task, Call{*call});
      }
    });
  }

  static void forget_state(tessera_coll_module*, [[maybe_unused]] void* state) noexcept {
    if constexpr (has_state) delete static_cast<typename Module::State*>(state);
  }

  static void destroy_module(tessera_coll_module* raw) noexcept { delete static_cast<ModuleAdapter*>(raw); }
};

}  // namespace detail

template <class Module>
constexpr tessera_coll coll_table(std::uint32_t flags = 0) {
  tessera_coll table{.size = sizeof(tessera_coll),
                     .version = TESSERA_COLL_VERSION,
                     .flags = flags,
                     .query = detail::ModuleAdapter<Module>::query,
                     .task_size = sizeof(tessera_coll_task)};
  if constexpr (requires { Module::memory_kinds; }) table.memory_kinds = Module::memory_kinds;
  return table;
}

// The pointer by which the runtime identifies a module, for `start_below`.
template <class Module>
const tessera_coll_module* identity_of(const Module& module) {
  return static_cast<const detail::ModuleAdapter<Module>*>(&module);
}

}  // namespace tessera::plugin
