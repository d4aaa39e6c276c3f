#include "bindings/c/datatype_adapters.hpp"

#include "core/base/error.hpp"

namespace tessera {
namespace {

void check_room(const char* name, std::size_t room, Count needed) {
  if (std::cmp_less(room, needed)) fail(MPI_ERR_ARG, "{} is {}, but the datatype has {}", name, room, needed);
}

void check_user_holds(const Datatype& type) {
  if (type.user_handles() == 0) fail(MPI_ERR_TYPE, "datatype ({}) has been freed already", type.describe());
}

}  // namespace

int checked_array_dimensions(const char* name, int count) {
  if (count < 1) fail(MPI_ERR_DIMS, "{} is {}, but must be positive", name, count);
  return count;
}

std::vector<Ref<const Datatype>> checked_member_types(const char* name, const MPI_Datatype* handles,
                                                      Count count) {
  std::vector<Ref<const Datatype>> types;
  types.reserve(count);
  for (MPI_Datatype handle : checked_array(name, handles, count)) {
    const Datatype* type = find_object<Datatype>(handle);
    types.emplace_back(type != nullptr ? *type
                                       : checked_object<Datatype>(
                                             fmt::format("{}[{}]", name, types.size()).c_str(), handle));
  }
  return types;
}

void free_datatype(InOutHandle<Datatype>& type) {
  if (type->is_permanent())
    fail(MPI_ERR_TYPE, "datatype ({}) is predefined, and cannot be freed", type->describe());
  const Ref<Datatype> kept{*type};
  if (type->user_handles() == 1) type->attributes.clear(handle_of(*type));
  check_user_holds(*type);  // Checked last, since a callback may have freed the type.
  type->drop_user_handle();
  type.take();
}

TypeEnvelope small_envelope_of(const Datatype& type) {
  if (type.origin().large)
    fail(MPI_ERR_TYPE, "datatype ({}) was made with large counts; use the _c form of this call",
         type.describe());
  const TypeEnvelope envelope = envelope_of(type);
  if (!std::in_range<int>(envelope.integers))
    fail(MPI_ERR_TYPE, "datatype was made from {} integers; use the _c form of this call", envelope.integers);
  return envelope;
}

void get_contents(const Datatype& type, const TypeEnvelope& envelope, const Contents& contents) {
  if (type.origin().combiner == MPI_COMBINER_NAMED)
    fail(MPI_ERR_TYPE, "datatype is {}, but a named type has no contents", type.describe());
  check_room("max_integers", contents.integers.size(), envelope.integers);
  check_room("max_addresses", contents.addresses.size(), envelope.addresses);
  check_room("max_large_counts", contents.large_counts.size(), envelope.large_counts);
  check_room("max_datatypes", contents.datatypes.size(), envelope.datatypes);
  write_contents(type, contents);
}

std::string_view significant_name(std::string_view name) {
  name = name.substr(0, MPI_MAX_OBJECT_NAME - 1);
  return name.substr(0, name.find_last_not_of(' ') + 1);
}

std::span<std::byte> PackedBuffer::next(Count bytes) const {
  if (size < 0) reject_negative(size_name, size, MPI_ERR_COUNT);
  if (position < 0 || position > size)
    fail(MPI_ERR_ARG, "position is {}, but {} is {}", position, size_name, size);
  if (bytes > size - position)
    fail(MPI_ERR_TRUNCATE, "{} is {}, but the data takes {} bytes from position {} on", size_name, size,
         bytes, position);
  return {static_cast<std::byte*>(checked_buffer(name, start, bytes, byte_type()).base) + position,
          static_cast<std::size_t>(bytes)};
}

std::string_view checked_representation(const char* name, const char* representation) {
  const std::string_view text = checked_string(name, representation);
  if (text != "external32")
    fail(MPI_ERR_UNSUPPORTED_DATAREP, R"({} is "{}", but must be "external32")", name, text);
  return text;
}

}  // namespace tessera
