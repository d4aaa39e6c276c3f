#include "engine/objects/op/services.hpp"

#include <cstdio>

#include "core/os/call_sites.hpp"
#include "engine/objects/error/error_codes.hpp"
#include "engine/objects/op/operator.hpp"

namespace tessera {
namespace {

const tessera_datatype* serve_byte_type() noexcept { return &byte_type(); }

void serve_pack(const tessera_buffer* from, int64_t offset, int64_t bytes, void* packed) noexcept {
  pack(Buffer::from(*from), offset, {static_cast<std::byte*>(packed), static_cast<std::size_t>(bytes)});
}

void serve_unpack(const void* packed, int64_t offset, int64_t bytes, const tessera_buffer* to) noexcept {
  unpack(Buffer::from(*to), offset, {static_cast<const std::byte*>(packed), static_cast<std::size_t>(bytes)});
}

int serve_copy(const tessera_buffer* from, const tessera_buffer* to) noexcept {
  const Buffer source = Buffer::from(*from);
  return copy(source, Buffer::from(*to)) == source.bytes() ? MPI_SUCCESS : MPI_ERR_TRUNCATE;
}

int serve_reduce(const tessera_operator* op, const void* left, const void* right, void* result, int64_t count,
                 const tessera_datatype* type) noexcept {
  return error_class_of(
      [&] { reduce(Operator::from(*op), left, right, result, count, Datatype::from(*type)); });
}

uint64_t serve_signature(const tessera_buffer* buffer) noexcept {
  const Datatype& type = Datatype::from(*buffer->type);
  return is_packed(type) ? 0 : type.signature_hash(buffer->count);
}

void serve_describe_type(const tessera_datatype* type, char* text, size_t capacity) noexcept try {
  std::snprintf(text, capacity, "%s", without_controls(Datatype::from(*type).describe()).c_str());
} catch (const std::bad_alloc&) {
  std::snprintf(text, capacity, "a datatype");
}

const char* serve_operator_name(const tessera_operator* op) noexcept { return Operator::from(*op).name(); }

}  // namespace

const tessera_data_services& data_services() {
  static constexpr tessera_data_services services{.size = sizeof(tessera_data_services),
                                                  .version = TESSERA_DATA_SERVICES_VERSION,
                                                  .byte_type = serve_byte_type,
                                                  .pack = serve_pack,
                                                  .unpack = serve_unpack,
                                                  .copy = serve_copy,
                                                  .reduce = serve_reduce,
                                                  .signature = serve_signature,
                                                  .describe_type = serve_describe_type,
                                                  .operator_name = serve_operator_name};
  return services;
}

}  // namespace tessera
