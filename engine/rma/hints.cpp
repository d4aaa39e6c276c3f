#include "engine/rma/hints.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "info/memory_kinds.hpp"

namespace tessera::rma {
namespace {

bool is_boolean(std::string_view value) { return value == "true" || value == "false"; }

bool is_ordering(std::string_view value) {
  return value == "none" || std::ranges::all_of(mca::split(value, ','), [](std::string_view order) {
           return order == "rar" || order == "raw" || order == "war" || order == "waw";
         });
}

bool is_choice_of_operators(std::string_view value) { return value == "same_op" || value == "same_op_no_op"; }

bool is_size(std::string_view value) { return mca::to_integer(value).value_or(-1) >= 0; }

struct Hint {
  const char* key;
  const char* usual;
  bool (*allows)(std::string_view value);
};

constexpr Hint known[] = {
    {"no_locks", "false", is_boolean},
    {"accumulate_ordering", "rar,raw,war,waw", is_ordering},
    {"accumulate_ops", "same_op_no_op", is_choice_of_operators},
    {"mpi_accumulate_granularity", "0", is_size},
    {"same_size", "false", is_boolean},
    {"same_disp_unit", "false", is_boolean},
    {"alloc_shared_noncontig", "false", is_boolean},
};

}  // namespace

void add_hints(Window& window, const KeyValues& hints) {
  for (const Hint& hint : known)
    if (const auto value = hints.get(hint.key); value && hint.allows(*value))
      window.hints.set(hint.key, *value);
  add_memory_assertion(window.communicator(), hints);
}

KeyValues hints_in_effect(const Window& window) {
  KeyValues hints;
  for (const Hint& hint : known) hints.set(hint.key, hint.usual);
  hints.set(memory_kinds_key, memory_kinds_of(window.communicator().session()));
  hints.merge(window.hints);
  take_memory_assertion(window.communicator().hints, hints);
  return hints;
}

}  // namespace tessera::rma
