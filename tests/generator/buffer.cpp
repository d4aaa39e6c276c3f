#include "buffer.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <utility>

#include "report.hpp"

namespace generator {
namespace {

constexpr int margin = 8;  // Elements before and after the data.
constexpr auto blank_byte = static_cast<std::byte>(blank & 0xff);

template <class Integer>
void scatter(const Values& values, const Datatype& type, std::byte* origin) {
  auto* item = reinterpret_cast<Integer*>(origin);
  std::size_t index = 0;
  for (const std::uint64_t value : values) {
    item[type.offsets[index]] = static_cast<Integer>(value);
    if (++index < type.offsets.size()) continue;
    index = 0;
    item += type.extent;
  }
}

// Apart from the script's dice, so that a seed stands for one program whatever its memory.
thread_local std::optional<Random> dice_of_memory;

}  // namespace

void use_devices(std::uint64_t seed) { dice_of_memory.emplace(seed); }

gpu::Storage new_storage(std::size_t bytes) {
  using enum gpu::Kind;
  return {dice_of_memory ? dice_of_memory->pick({host, host, pinned, device, device, device, managed, pooled})
                         : host,
          bytes};
}

Values pattern(std::uint64_t key, Element element, int length) {
  Values values(length);
  std::uint64_t state = mix(key, 0);
  for (std::uint64_t& value : values) {
    state = state * 6364136223846793005 + 1442695040888963407;
    value = state >> (64 - 8 * element.bytes);
  }
  return values;
}

int random_length(Random& random, Element element, int most_bytes) {
  if (random.one_in(12)) return 0;
  if (random.one_in(2)) return random.between(1, 130 / element.bytes);

  // The limits of slots, packets, fragments and eager sends are powers of two, some less a header.
  // The longer a size takes, the rarer it is.
  int bytes = 1 << random.between(8, 13);
  while (!random.one_in(3) && 2 * bytes <= most_bytes) bytes *= 2;
  const int length = bytes / element.bytes;
  switch (random.below(4)) {
    case 0:
      return length + random.between(-1, 1);
    case 1:
      return length + random.between(-96, 32) / element.bytes;
    case 2:
      return length;
    default:
      return random.between(length / 2, length) / 12 * 12;  // It has divisors, so types can nest.
  }
}

Buffer::Buffer(Element element, Datatype type, int length)
    : element_{element},
      type_{std::move(type)},
      length_{length},
      origin_{static_cast<std::size_t>(margin + std::max(0, -type_.lower_bound)) * element.bytes} {
  const int end = std::max(0, type_.lower_bound) + count() * type_.extent + margin;
  memory_ = new_storage(origin_ + static_cast<std::size_t>(end) * element.bytes);
  fill({});
}

Buffer Buffer::random(Random& random, Element element, int length, int granule) {
  if (random.one_in(2)) return {element, Datatype{element}, length};
  return {element, Datatype::random(random, element, random.divisor_of(std::max(1, granule))), length};
}

Values Buffer::read(int first, int length) const {
  const int per_item = static_cast<int>(type_.offsets.size());
  const std::vector<std::byte> memory = memory_.read();
  Values values(length);
  for (int index = first; index < first + length; ++index) {
    const std::ptrdiff_t place = index / per_item * type_.extent + type_.offsets[index % per_item];
    std::memcpy(&values[index - first], memory.data() + origin_ + place * element_.bytes, element_.bytes);
  }
  return values;
}

void Buffer::expect_at(const gpu::Storage& storage, std::size_t offset, std::string_view what,
                       const Values& values) const {
  const std::vector<std::byte> expected = image_of(values);
  std::vector<std::byte> memory(expected.size());
  storage.read_into(memory, offset);
  if (std::memcmp(memory.data(), expected.data(), expected.size()) == 0) return;

  const std::ptrdiff_t wrong = std::ranges::mismatch(expected, memory).in1 - expected.begin();
  expect_equal("byte " + std::to_string(wrong - static_cast<std::ptrdiff_t>(origin_)) + " of " +
                   std::string{what} + " (" + std::to_string(count()) + " items of " +
                   std::to_string(type_.offsets.size() * element_.bytes) + " bytes)",
               static_cast<int>(memory[wrong]), static_cast<int>(expected[wrong]));
}

std::vector<std::byte> Buffer::image_of(const Values& values) const {
  std::vector<std::byte> memory(memory_.size(), blank_byte);
  const auto scatter_elements = element_.bytes == 1   ? scatter<std::uint8_t>
                                : element_.bytes == 2 ? scatter<std::uint16_t>
                                : element_.bytes == 4 ? scatter<std::uint32_t>
                                                      : scatter<std::uint64_t>;
  scatter_elements(values, type_, memory.data() + origin_);
  return memory;
}

}  // namespace generator
