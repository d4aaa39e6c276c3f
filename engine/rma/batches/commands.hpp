// The commands that an origin sends to a target whose memory it cannot reach.
//
// A batch is one message of commands, each a Command, its Segments, and its data. The target carries out an
// origin's commands in order, and answers each batch with an error class and all that the batch fetched.
#pragma once

#include "core/base/object.hpp"

namespace tessera::rma {

// On the window's own communicator.
inline constexpr Tag batch_tag{0};
inline constexpr Tag answer_tag{1};
inline constexpr Tag long_put_tag{2};
inline constexpr Tag long_get_tag{3};
inline constexpr Tag posted_tag{4};
inline constexpr Tag completed_tag{5};
inline constexpr Tag outbox_tag{6};  // An empty message: the origin's outbox has a batch for the target.

// `count` runs of the target's memory, from the window's base.
struct Segment {
  Count offset;
  Count length;
  Count count = 1;
  Count stride = 0;
};

struct Command {
  enum class Kind : std::uint8_t {
    put,
    get,
    accumulate,
    get_accumulate,
    swap,      // Its data is the replacement, and then the expected value.
    long_put,  // The data of these two is a message of its own.
    long_get,
    lock_shared,
    lock_exclusive,
    unlock_shared,
    unlock_exclusive,
  };

  Kind kind;
  std::uint8_t unused = 0;
  std::uint16_t op = 0;  // This and the next two are predefined handles.
  std::uint16_t element = 0;
  std::uint16_t pair_index = 0;  // For a pair with no name: its index type. `element` is then its value type.
  Count segments = 0;
  Count bytes = 0;  // Of the target's memory.
};

using AnswerHead = Count;

}  // namespace tessera::rma
