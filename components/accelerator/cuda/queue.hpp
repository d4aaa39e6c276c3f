// Tessera's stream in one of the program's contexts. Any threads may use it at once.
#pragma once

#include <tessera/accelerator.h>

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "driver.hpp"

namespace tessera::cuda {

class Queue {
 public:
  // It lasts until the process exits. Its stream, events and mappings end with their context.
  static Queue& of(Context context);
  Queue(Context context, unsigned long long id);

  Context context() const { return context_; }

  // The context must be current for these.
  void copy(const tessera_accelerator_copy& copy);
  Event record();
  void await(Event event);
  void* map(const IpcHandle& handle);

  // Returns whether the mapping is still open. It is not if the program has destroyed or reset the context.
  bool forget_mapping(void* start);

 private:
  void copy_run(void* to, const void* from, std::size_t bytes);
  void copy_row_by_row(const tessera_accelerator_copy& copy);
  void copy_strided(const tessera_accelerator_copy& copy);
  void copy_through_scratch(const tessera_accelerator_copy& copy);
  bool proves_strided_copies();
  Event take_event();

  Context context_;
  unsigned long long id_;
  Stream stream_ = nullptr;

  std::mutex mutex_;
  std::vector<Event> idle_events_;
  std::multimap<void*, unsigned long long> mappings_;  // The buffer id of each, by its start.
  std::optional<bool> strided_copies_work_;
  std::byte* scratch_ = nullptr;  // On the device. The stream's order lets all copies share it.
};

}  // namespace tessera::cuda
