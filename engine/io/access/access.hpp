// The standard's reads and writes: each kind of positioning, independent or collective, blocking or not.
#pragma once

#include "engine/io/file/file.hpp"

namespace tessera::io {

struct Place {
  enum class Kind {
    offset,
    own_pointer,
    shared_pointer,
    rank_order,  // At the shared pointer, one rank after another. Only for collective accesses.
  };

  Kind kind;
  Count offset = 0;  // In etypes.
};

constexpr Place at(Count offset) { return {Place::Kind::offset, offset}; }
inline constexpr Place at_own_pointer{Place::Kind::own_pointer};
inline constexpr Place at_shared_pointer{Place::Kind::shared_pointer};
inline constexpr Place in_rank_order{Place::Kind::rank_order};

struct Access {
  File& file;
  Direction direction;
  Buffer memory;
  Place place;
};

inline Access reading(File& file, const Buffer& memory, Place place) {
  return {file, Direction::read, memory, place};
}
inline Access writing(File& file, const Buffer& memory, Place place) {
  return {file, Direction::write, memory, place};
}

void access_alone(const Access& access, MPI_Status* status);
Ref<Request> start_alone(const Access& access);

void access_together(const Access& access, MPI_Status* status);
Ref<Request> start_together(const Access& access);

// The name is that of the blocking form, and must be a literal.
void begin_split(std::string_view name, const Access& access);
void end_split(std::string_view name, File& file, MPI_Status* status);

}  // namespace tessera::io
