#include "engine/objects/datatype/signature.hpp"

#include "engine/objects/datatype/element.hpp"

namespace tessera {
namespace {

constexpr std::uint64_t prime = (std::uint64_t{1} << 61) - 1;
constexpr std::uint64_t variable = 0x1d8e4e27c47d124f;

// (left * right + addend) modulo the prime, for which 2^61 is 1.
std::uint64_t multiply_add(std::uint64_t left, std::uint64_t right, std::uint64_t addend) {
  const Uint128 exact = Uint128{left} * right + addend;
  const auto folded = static_cast<std::uint64_t>((exact & prime) + (exact >> 61));
  return folded >= prime ? folded - prime : folded;
}

}  // namespace

Signature Signature::of_basic(std::uint64_t code) { return {code % prime, variable}; }

Signature Signature::followed_by(Signature next) const {
  return {multiply_add(hash_, next.shift_, next.hash_), multiply_add(shift_, next.shift_, 0)};
}

Signature Signature::repeated(std::int64_t times) const {
  if (times == 1) return *this;
  Signature result;
  for (Signature power = *this; times > 0; times /= 2, power = power.followed_by(power))
    if (times % 2 == 1) result = result.followed_by(power);
  return result;
}

}  // namespace tessera
