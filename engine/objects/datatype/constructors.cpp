#include "engine/objects/datatype/constructors.hpp"

#include "core/base/error.hpp"

namespace tessera {
namespace {

Count unit_of(Unit step, const Datatype& old) { return step == Unit::bytes ? 1 : old.extent; }

void check_length(Count length) {
  if (length < 0) fail(MPI_ERR_ARG, "blocklength is {}, but must not be negative", length);
}

void check_lengths(const Counts& lengths) {
  for (std::size_t block = 0; block < lengths.size(); ++block)
    if (lengths[block] < 0)
      fail(MPI_ERR_ARG, "array_of_blocklengths[{}] is {}, but must not be negative", block, lengths[block]);
}

Blocks listed_blocks(Counts lengths, Counts displacements, Count unit,
                     std::vector<Ref<const Datatype>> types) {
  const Count count = std::ssize(displacements);
  return {.count = count,
          .lengths = std::move(lengths),
          .displacements = std::move(displacements),
          .unit = unit,
          .types = std::move(types)};
}

}  // namespace

Ref<Datatype> contiguous_type(Count count, const Datatype& old, bool large) {
  return make<Datatype>(Blocks{.lengths = {count}, .types = {old}}, Origin{MPI_COMBINER_CONTIGUOUS, large});
}

Ref<Datatype> vector_type(Count count, Count length, Count stride, Unit step, const Datatype& old,
                          bool large) {
  check_length(length);
  return make<Datatype>(
      Blocks{
          .count = count, .lengths = {length}, .stride = stride, .unit = unit_of(step, old), .types = {old}},
      Origin{step == Unit::bytes ? MPI_COMBINER_HVECTOR : MPI_COMBINER_VECTOR, large});
}

Ref<Datatype> indexed_type(Counts lengths, Counts displacements, Unit step, const Datatype& old, bool large) {
  check_lengths(lengths);
  return make<Datatype>(
      listed_blocks(std::move(lengths), std::move(displacements), unit_of(step, old), {old}),
      Origin{step == Unit::bytes ? MPI_COMBINER_HINDEXED : MPI_COMBINER_INDEXED, large});
}

Ref<Datatype> indexed_block_type(Count length, Counts displacements, Unit step, const Datatype& old,
                                 bool large) {
  check_length(length);
  return make<Datatype>(
      listed_blocks({length}, std::move(displacements), unit_of(step, old), {old}),
      Origin{step == Unit::bytes ? MPI_COMBINER_HINDEXED_BLOCK : MPI_COMBINER_INDEXED_BLOCK, large});
}

Ref<Datatype> struct_type(Counts lengths, Counts displacements, std::vector<Ref<const Datatype>> types,
                          bool large) {
  check_lengths(lengths);
  return make<Datatype>(listed_blocks(std::move(lengths), std::move(displacements), 1, std::move(types)),
                        Origin{MPI_COMBINER_STRUCT, large});
}

Ref<Datatype> resized_type(const Datatype& old, Bounds bounds, bool large) {
  return make<Datatype>(Blocks{.types = {old}}, Origin{MPI_COMBINER_RESIZED, large}, bounds);
}

Ref<Datatype> duplicate_type(const Datatype& old) {
  auto duplicate = make<Datatype>(Blocks{.types = {old}}, Origin{MPI_COMBINER_DUP});
  if (old.is_committed()) duplicate->commit();
  old.attributes.copy_to(handle_of(old), duplicate->attributes, handle_of(*duplicate));
  return duplicate;
}

}  // namespace tessera
