// SipHash-2-4, by Aumasson and Bernstein: proves that its sender knows a secret, without revealing it.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <initializer_list>

namespace tessera::plugin {

// Of a message of whole 64-bit words, under a key of 16 bytes.
inline std::uint64_t keyed_hash(const std::uint8_t* key, std::initializer_list<std::uint64_t> words) {
  std::uint64_t halves[2];
  std::memcpy(halves, key, sizeof halves);
  std::uint64_t a = halves[0] ^ 0x736f6d6570736575;
  std::uint64_t b = halves[1] ^ 0x646f72616e646f6d;
  std::uint64_t c = halves[0] ^ 0x6c7967656e657261;
  std::uint64_t d = halves[1] ^ 0x7465646279746573;

  const auto stir = [&](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      a += b;
      c += d;
      b = std::rotl(b, 13) ^ a;
      d = std::rotl(d, 16) ^ c;
      a = std::rotl(a, 32);
      c += b;
      a += d;
      b = std::rotl(b, 17) ^ c;
      d = std::rotl(d, 21) ^ a;
      c = std::rotl(c, 32);
    }
  };
  const auto absorb = [&](std::uint64_t word) {
    d ^= word;
    stir(2);
    a ^= word;
  };

  for (const std::uint64_t word : words) absorb(word);
  absorb(static_cast<std::uint64_t>(words.size() * sizeof(std::uint64_t)) << 56);
  c ^= 0xff;
  stir(4);
  return a ^ b ^ c ^ d;
}

}  // namespace tessera::plugin
