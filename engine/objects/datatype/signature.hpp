#pragma once

#include <cstdint>

namespace tessera {

// A hash of a sequence of basic types. It is a polynomial in their codes, so it depends on the sequence
// alone, and not on how that was put together.
class Signature {
 public:
  Signature() = default;  // Of the empty sequence.
  static Signature of_basic(std::uint64_t code);

  Signature followed_by(Signature next) const;
  Signature repeated(std::int64_t times) const;

  std::uint64_t hash() const { return hash_; }
  bool operator==(const Signature&) const = default;

 private:
  Signature(std::uint64_t hash, std::uint64_t shift) : hash_{hash}, shift_{shift} {}

  std::uint64_t hash_ = 0;
  std::uint64_t shift_ = 1;  // The polynomial's variable to the power of the sequence's length.
};

}  // namespace tessera
