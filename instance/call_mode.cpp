#include "instance/call_mode.hpp"

#include "core/sync/lock.hpp"
#include "frameworks/accelerator/accelerator.hpp"

namespace tessera {
namespace {

const std::uintptr_t* right_gate() {
  const std::uintptr_t* word = accelerator::word_to_watch();
  return call_mode == CallMode::plain && word != nullptr ? word : &gate_is_shut;
}

}  // namespace

void add_call_mode(unsigned mode) {
  call_mode |= mode;
  gate_of_buffers = right_gate();
}

void remove_call_mode(unsigned mode) {
  call_mode &= ~mode;
  gate_of_buffers = right_gate();
}

bool look_for_devices() {
  const bool has_driver = accelerator::has_driver();
  if (gate_of_buffers != right_gate()) {
    const Widened widened;
    gate_of_buffers = right_gate();
  }
  return has_driver;
}

}  // namespace tessera
