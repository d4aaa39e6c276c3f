#pragma once

#include <cstdint>
#include <string_view>

namespace tessera {

// FNV-1a, which unlike std::hash is the same in every process. Never 0, so that 0 can mark a free slot.
constexpr std::uint64_t stable_hash(std::string_view text, std::uint64_t seed = 0) {
  constexpr std::uint64_t prime = 0x100000001b3;
  std::uint64_t hash = (0xcbf29ce484222325 ^ seed) * prime;
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * prime;
  return hash == 0 ? 1 : hash;
}

}  // namespace tessera
