// Copies in host memory of buffers on a device, for work that only the CPU does.
#pragma once

#include <functional>
#include <vector>

#include "engine/objects/datatype/device_mover.hpp"
#include "frameworks/accelerator/pinned_pool.hpp"

namespace tessera {

// A buffer that is in host memory already is not copied: `buffer` returns the original.
class HostCopy {
 public:
  using Filter = std::function<bool(std::size_t index)>;

  // With the same datatype, as operators and conversions need it.
  explicit HostCopy(const Buffer& buffer);
  // Packed, and one after another.
  explicit HostCopy(std::span<const Buffer> blocks);

  const Buffer& buffer(std::size_t index = 0) const { return parts_[index].on_host; }
  std::size_t size() const { return parts_.size(); }

  // These copy all blocks, or some, and throw if the driver fails.
  void load(const Filter& wanted = {}) const { move(Direction::pack, wanted); }
  void store(const Filter& wanted = {}) const { move(Direction::unpack, wanted); }

 private:
  struct Part {
    Buffer given;
    Ref<const Datatype> type;
    Buffer on_host;
  };

  void move(Direction direction, const Filter& wanted) const;

  std::vector<Part> parts_;
  accelerator::HostBlock block_;
};

// A HostCopy that loads the data as it is made.
struct LoadedCopy : HostCopy {
  explicit LoadedCopy(const Buffer& buffer) : HostCopy{buffer} { load(); }
};

}  // namespace tessera
