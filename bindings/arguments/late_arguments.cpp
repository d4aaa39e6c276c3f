#include "bindings/arguments/late_arguments.hpp"

#include "core/base/error.hpp"

namespace tessera {

// The datatype of an insignificant buffer may be garbage, so only a predefined one is examined.
Count LateBuffer::bytes_if_valid() const {
  const bool significant = address != nullptr && !is_in_place();
  const Datatype* found = significant
                              ? find_object<Datatype>(type.value)
                              : Predefined<Datatype>::find(reinterpret_cast<std::uintptr_t>(type.value));
  return found != nullptr && count.value > 0 ? count.value * found->size : 0;
}

Count LateNumbers::operator[](int index) const {
  if (narrow_ == nullptr && wide_ == nullptr) reject_null(name_);
  return narrow_ != nullptr ? narrow_[index] : wide_[index];
}

Count LateNumbers::count_at(int index) const {
  const Count count = (*this)[index];
  if (count < 0) reject_negative(fmt::format("{}[{}]", name_, index).c_str(), count, MPI_ERR_COUNT);
  return count;
}

Count LateNumbers::sum(int length) const {
  Count total = 0;
  for (int index = 0; index < length; ++index) total += count_at(index);
  return total;
}

std::vector<tessera_buffer> LateBlocks::checked(int blocks) const {
  if (is_in_place()) fail(MPI_ERR_BUFFER, "{} is MPI_IN_PLACE, which is not allowed here", name_);
  std::vector<tessera_buffer> buffers;
  buffers.reserve(blocks);
  for (int index = 0; index < blocks; ++index) {
    const Count count = counts_.count_at(index);
    const MPI_Datatype handle = checked_array(types_.name, types_.value, 1).data()[one_type_ ? 0 : index];
    const Datatype& type = checked_datatype_of(types_.name, handle, count);
    const Count displacement = displacements_[index] * (one_type_ ? type.extent : 1);
    if (address_ == nullptr) check_special_address(name_, address_, count, type, displacement);
    const std::byte* start = displaced(address_, displacement);
    buffers.push_back(checked_buffer(name_, count == 0 ? nullptr : start, count, type));
  }
  return buffers;
}

Count LateBlocks::bytes_if_valid(int blocks) const {
  Count bytes = 0;
  for (const tessera_buffer& buffer : checked(blocks)) bytes += Buffer::from(buffer).bytes();
  return bytes;
}

}  // namespace tessera
