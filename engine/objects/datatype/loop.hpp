// What commit makes of a type: loops over runs of bytes, in which basic types and empty blocks are gone and
// neighbouring runs are one. A type shares the loops of its parts, so they take as much memory as its
// description does.
#pragma once

#include "engine/objects/datatype/datatype.hpp"

namespace tessera {

// `count` bodies, `stride` bytes apart.
struct Repetition {
  std::shared_ptr<const Loop> body{};
  Count count = 0;
  Count stride = 0;
};

struct Loop {
  enum class Kind {
    run,       // `size` bytes in a row.
    strided,   // The repetition.
    indexed,   // The repetition's body at each displacement.
    runs,      // A run at each displacement.
    sequence,  // A part at each displacement; one with no body is a run.
  };

  Kind kind;
  Count size = 0;  // Packed bytes.
  Repetition repetition{};
  std::vector<Count> displacements{};
  std::vector<Count> offsets{};  // Where each run or part starts in the packed form, and where the last ends.
  std::vector<Repetition> parts{};
};

Layout compile(const Datatype& type);

}  // namespace tessera
