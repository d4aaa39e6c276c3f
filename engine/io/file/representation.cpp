#include "engine/io/file/representation.hpp"

#include <algorithm>
#include <list>
#include <unordered_map>

#include "core/base/error.hpp"
#include "core/base/immortal.hpp"
#include "core/sync/lock.hpp"
#include "engine/io/system/system_file.hpp"
#include "engine/objects/datatype/constructors.hpp"
#include "engine/objects/datatype/external32.hpp"

namespace tessera::io {
namespace {

// Builds a type again from basic types of other sizes, which need no alignment.
class Rebuilder {
 public:
  explicit Rebuilder(const DataRepresentation& representation) : representation_{representation} {}

  const Datatype& twin_of(const Datatype& type) {
    Ref<const Datatype>& twin = twins_[&type];
    if (!twin) twin = rebuild(type);
    return *twin;
  }

 private:
  Ref<Datatype> rebuild(const Datatype& type) {
    if (type.is_basic()) {
      const Count size = representation_.size_in_file(type);
      return make<Datatype>(BasicType{size, 1, size, Family::other, Representation::none, 0});
    }
    const Origin& origin = type.origin();
    if (origin.old_type) return array_type_like(origin, twin_of(*origin.old_type));

    Blocks blocks = type.blocks();
    for (Ref<const Datatype>& part : blocks.types) part = twin_of(*part);
    const int combiner = origin.combiner;
    if (combiner == MPI_COMBINER_VECTOR || combiner == MPI_COMBINER_INDEXED ||
        combiner == MPI_COMBINER_INDEXED_BLOCK)
      blocks.unit = blocks.type(0).extent;
    const bool is_pair = type.family() == Family::pair && type.element() == &type;
    if (is_pair) blocks.displacements = {0, blocks.type(0).size};
    std::optional<Bounds> bounds;
    if (combiner == MPI_COMBINER_RESIZED) bounds = {type.lower_bound(), type.extent};
    return make<Datatype>(std::move(blocks), Origin{combiner}, bounds);
  }

  const DataRepresentation& representation_;
  std::unordered_map<const Datatype*, Ref<const Datatype>> twins_;
};

// The packed bytes in which some elements of a buffer lie.
Range packed_range(const Buffer& memory, Elements elements) {
  return {memory.type->bytes_of_elements(elements.first),
          memory.type->bytes_of_elements(elements.first + elements.count)};
}

// Calls visit(basic, count) for each stretch of one basic type within a range of the packed form of a series
// of items.
template <class Visitor>
void for_each_stretch(const Datatype& type, Range range, Visitor& visit) {
  const Datatype* element = type.element();
  if (element != nullptr && element->is_basic()) return visit(*element, range.length() / element->size);
  const Blocks& blocks = type.blocks();
  if (blocks.types.size() == 1) return for_each_stretch(blocks.type(0), range, visit);
  for (Count start = range.start - range.start % type.size, block = 0; start < range.end;
       block = (block + 1) % blocks.count) {
    const Count bytes = blocks.length(block) * blocks.type(block).size;
    const Range within{std::max<Count>(range.start - start, 0), std::min(range.end - start, bytes)};
    if (!within.empty()) for_each_stretch(blocks.type(block), within, visit);
    start += bytes;
  }
}

// Calls convert(array, external) for each array of a basic type in `packed`.
template <class Converter>
void convert_packed(const Datatype& type, Range range, std::byte* packed, std::byte* external,
                    Converter convert) {
  auto visit = [&](const Datatype& basic, Count count) {
    const Buffer array{packed, count, &basic};
    convert(array, external);
    packed += array.bytes();
    external += external32_bytes(array);
  };
  for_each_stretch(type, range, visit);
}

void to_external32(const Buffer& memory, Elements elements, std::byte* in_file) {
  const Range range = packed_range(memory, elements);
  std::vector<std::byte> packed(range.length());
  pack(memory, range.start, packed);
  convert_packed(*memory.type, range, packed.data(), in_file, pack_external32);
}

void from_external32(const Buffer& memory, Elements elements, std::byte* in_file) {
  const Range range = packed_range(memory, elements);
  std::vector<std::byte> packed(range.length());
  convert_packed(*memory.type, range, packed.data(), in_file, unpack_external32);
  unpack(memory, range.start, packed);
}

std::list<DataRepresentation>& representations() {
  static Immortal<std::list<DataRepresentation>> known;
  if (known->empty()) {
    *known = {{"native"},
              {"internal"},
              {"external32", [](const Datatype& basic) { return basic.external_size(); }, from_external32,
               to_external32}};
  }
  return *known;
}

const DataRepresentation* find_representation(std::string_view name) {
  const auto found = std::ranges::find(representations(), name, &DataRepresentation::name);
  return found == representations().end() ? nullptr : &*found;
}

Count ask_for_size(const std::string& name, const UserRepresentation& functions, const Datatype& basic) {
  MPI_Aint extent = 0;
  int code = MPI_SUCCESS;
  {
    const Unlocked unlocked;
    code = functions.extent(handle_of(basic), &extent);
  }
  if (code != MPI_SUCCESS)
    fail(MPI_ERR_CONVERSION, "the extent function of \"{}\" returned {} for {}", name, code,
         basic.describe());
  if (extent <= 0) {
    fail(extent == MPI_UNDEFINED ? MPI_ERR_VALUE_TOO_LARGE : MPI_ERR_CONVERSION,
         "the extent function of \"{}\" gave {} the extent {}", name, basic.describe(), extent);
  }
  return extent;
}

DataRepresentation::Conversion checked_conversion(const std::string& name, const char* direction,
                                                  const UserRepresentation::Conversion& function) {
  if (!function) return {};
  return [=](const Buffer& memory, Elements elements, std::byte* in_file) {
    const int code = function(memory.base, handle_of(*memory.type), elements.count, in_file, elements.first);
    if (code != MPI_SUCCESS)
      fail(MPI_ERR_CONVERSION, "the {} conversion function of \"{}\" returned {}", direction, name, code);
  };
}

}  // namespace

Ref<const Datatype> DataRepresentation::in_file(const Datatype& type) const {
  if (is_native()) return type;
  return Rebuilder{*this}.twin_of(type);
}

const DataRepresentation& representation_named(std::string_view name) {
  const DataRepresentation* found = find_representation(name);
  if (found == nullptr) {
    fail(MPI_ERR_UNSUPPORTED_DATAREP,
         "datarep is \"{}\", but must be \"native\", \"internal\", \"external32\" or a registered name",
         name);
  }
  return *found;
}

void register_representation(std::string_view name, const UserRepresentation& functions) {
  if (name.empty() || name.size() >= MPI_MAX_DATAREP_STRING)
    fail(MPI_ERR_ARG, "datarep has {} characters, but must have 1 to {}", name.size(),
         MPI_MAX_DATAREP_STRING - 1);
  if (find_representation(name) != nullptr)
    fail(MPI_ERR_DUP_DATAREP, "datarep \"{}\" is defined already", name);
  const std::string kept{name};
  representations().push_back(
      {kept, [=](const Datatype& basic) { return ask_for_size(kept, functions, basic); },
       checked_conversion(kept, "read", functions.read), checked_conversion(kept, "write", functions.write)});
}

}  // namespace tessera::io
