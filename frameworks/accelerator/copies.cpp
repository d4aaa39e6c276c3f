#include "frameworks/accelerator/copies.hpp"

#include <utility>

namespace tessera::accelerator {

Copies::~Copies() {
  if (has_unmarked_) has_event_ = driver().record(queue_, &event_) == nullptr;
  if (has_event_) driver().await(queue_, event_);
}

void Copies::start(const Memory& near, const tessera_accelerator_copy& copy) {
  if (has_event_ || near.queue != queue_) wait();
  queue_ = near.queue;
  has_unmarked_ = true;  // Even one that fails may have begun.
  require(driver().copy(queue_, &copy));
}

void Copies::mark() {
  if (!std::exchange(has_unmarked_, false)) return;
  require(driver().record(queue_, &event_));
  has_event_ = true;
}

void Copies::wait() {
  mark();
  if (std::exchange(has_event_, false)) require(driver().await(queue_, event_));
}

}  // namespace tessera::accelerator
