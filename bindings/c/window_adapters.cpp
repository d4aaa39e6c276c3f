#include "bindings/c/window_adapters.hpp"

#include "bindings/c/environment_adapters.hpp"

namespace tessera {

void create_window(Communicator& parent, rma::Flavour flavour, const WindowArguments& arguments) {
  const bool allocates = flavour == rma::Flavour::allocate || flavour == rma::Flavour::shared;
  Ref<Window> window = rma::create_window(parent, flavour, [&] {
    checked_pointer("win", arguments.result) = MPI_WIN_NULL;
    if (allocates) checked_pointer_to_pointer("baseptr", arguments.base_result);
    checked_not_negative("size", arguments.size, MPI_ERR_SIZE);
    if (arguments.unit <= 0) fail(MPI_ERR_DISP, "disp_unit is {}, but must be positive", arguments.unit);
    if (flavour == rma::Flavour::create && arguments.base == nullptr && arguments.size > 0)
      fail(MPI_ERR_ARG, "base is a null pointer, but size is {}", arguments.size);
    KeyValues hints = entries_of(optional_object<Info>("info", arguments.info));
    const auto alignment = static_cast<Count>(alignment_from(hints));
    return rma::WindowArguments{arguments.base, arguments.size, arguments.unit, alignment, std::move(hints)};
  });
  if (allocates) *static_cast<void**>(arguments.base_result) = window->own().memory;
  *arguments.result = hand_out(std::move(window));
}

int checked_assertions(const char* name, int assertions, int allowed) {
  if ((assertions & ~allowed) != 0)
    fail(MPI_ERR_ASSERT, "{} is {}, which holds flags that this call does not take", name, assertions);
  return assertions;
}

rma::LockMode checked_lock_mode(const char* name, int lock_type) {
  if (lock_type != MPI_LOCK_SHARED && lock_type != MPI_LOCK_EXCLUSIVE)
    fail(MPI_ERR_LOCKTYPE, "{} is {}, but must be MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE", name, lock_type);
  return lock_type == MPI_LOCK_SHARED ? rma::LockMode::shared : rma::LockMode::exclusive;
}

const Datatype& checked_unnamed_element(const char* name, const Datatype& type) {
  if (!type.is_permanent()) fail(MPI_ERR_TYPE, "{} is {}, but must be predefined", name, type.describe());
  return *type.element();
}

Buffer checked_operands(const void* address, Count count, MPI_Datatype datatype, const Operator& op) {
  if (op.operation() == Operation::no_op) return Buffer::of_bytes(nullptr, 0);
  return checked_buffer("origin_addr", address, checked_count("origin_count", count),
                        checked_committed_datatype("origin_datatype", datatype));
}

bool get_attribute(Window& window, const char* name, int key, void*& value) {
  if (window.get_predefined_attribute(key, value)) return true;
  const std::optional<void*> found = window.attributes.get(checked_keyval(name, key, AttributeOwner::window));
  if (found) value = *found;
  return found.has_value();
}

}  // namespace tessera
