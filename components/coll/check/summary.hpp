// A rank's description of its call. These structs travel between ranks as bytes.
#pragma once

#include <optional>
#include <tessera/coll.hpp>

namespace tessera::check {

using plugin::Call;
using plugin::Count;
using plugin::Rank;

struct Caller {
  Rank rank = 0;
  std::int32_t is_inter = 0;
  tessera_process process = 0;
  char site[320] = {};

  static Caller of(Call call);
};

// A type signature, and the arguments that gave it.
struct Amount {
  Count bytes = -1;  // Negative where the buffer is not significant.
  std::uint64_t signature = 0;
  Count count = 0;
  char type[MPI_MAX_OBJECT_NAME] = {};

  static Amount of(const tessera_buffer& buffer);

  bool is_significant() const { return bytes >= 0; }
  bool matches(const Amount& other) const {
    return bytes == other.bytes && (signature == other.signature || signature == 0 || other.signature == 0);
  }
};

// What all ranks must have in common.
struct CallSummary {
  Caller who;
  tessera_coll_operation operation = TESSERA_BARRIER;
  Rank root = 0;
  char name[48] = {};
  char op[48] = {};  // Empty if it has none.
  Amount sent;       // Neither is significant in a call that is compared pair by pair.
  Amount received;

  static CallSummary of(Call call, const Caller& who);
};

// A hash of the summary. Ranks with equal ones agree, unless it is `in_doubt`. Others may agree too.
using Fingerprint = std::uint64_t;
inline constexpr Fingerprint in_doubt = 0;
Fingerprint fingerprint_of(Call call);

// The type signature that one rank sends to another, or expects from it.
struct BlockSignature {
  Caller who;
  Amount amount;
};

// Whether amounts may differ from one pair of ranks to the next.
bool is_compared_by_pairs(Call call);

// For such a call, unless it is a neighbourhood collective: the block that goes to that peer and the block
// that comes from it, if any.
std::optional<plugin::Buffer> sent_to(Call call, Rank peer);
std::optional<plugin::Buffer> expected_from(Call call, Rank peer);

}  // namespace tessera::check
