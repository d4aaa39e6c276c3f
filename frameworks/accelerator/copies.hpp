#pragma once

#include "frameworks/accelerator/accelerator.hpp"

namespace tessera::accelerator {

// Copies that run in order, while the CPU goes on. All but the destructor throw if the driver fails.
class Copies {
 public:
  Copies() = default;
  Copies(const Copies&) = delete;
  Copies& operator=(const Copies&) = delete;
  ~Copies();  // It waits too, since their host memory is about to be reused.

  // `near` is one of the copy's two sides.
  void start(const Memory& near, const tessera_accelerator_copy& copy);
  // Records an event, so that `wait` need not wait for copies that others start later on the same queue.
  void mark();
  void wait();

 private:
  void* queue_ = nullptr;
  bool has_unmarked_ = false;
  void* event_ = nullptr;
  bool has_event_ = false;
};

}  // namespace tessera::accelerator
