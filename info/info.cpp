#include "info/info.hpp"

#include <mutex>

namespace tessera {
namespace {

// Gives the slots a type of their own, for which Pool is not specialised.
struct StoredInfo : Info {
  using Info::Info;
};

constinit std::mutex pool_mutex;
constinit Pool<StoredInfo> pool;

}  // namespace

Info* Pool<Info>::create(KeyValues entries) {
  const std::lock_guard guard{pool_mutex};
  return pool.create(std::move(entries));
}

void Pool<Info>::destroy(Info* info) noexcept {
  const std::lock_guard guard{pool_mutex};
  Pool<StoredInfo>::destroy(static_cast<StoredInfo*>(info));
}

bool Pool<Info>::holds(const void* object) {
  const std::lock_guard guard{pool_mutex};
  return Pool<StoredInfo>::holds(object);
}

Info* Pool<Info>::at(std::uint32_t index) {
  const std::lock_guard guard{pool_mutex};
  return Pool<StoredInfo>::at(index);
}

}  // namespace tessera
