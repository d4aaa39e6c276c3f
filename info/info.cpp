#include "info/info.hpp"

#include <mutex>

namespace tessera {
namespace {

constinit std::mutex pool_mutex;
constinit SlotPool slots{sizeof(Info)};

}  // namespace

Info* Pool<Info>::create(KeyValues entries) {
  const std::lock_guard guard{pool_mutex};
  return new (slots.allocate()) Info{std::move(entries)};
}

void Pool<Info>::destroy(Info* info) noexcept {
  info->~Info();
  const std::lock_guard guard{pool_mutex};
  slots.deallocate(info);
}

bool Pool<Info>::holds(const void* object) {
  const std::lock_guard guard{pool_mutex};
  return slots.holds(object);
}

Info* Pool<Info>::at(std::uint32_t index) {
  const std::lock_guard guard{pool_mutex};
  return static_cast<Info*>(slots.at(index));
}

}  // namespace tessera
