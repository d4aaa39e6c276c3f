#pragma once

#include <tessera/data.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/object.hpp"
#include "core/sync/lock.hpp"
#include "engine/objects/attribute/attributes.hpp"
#include "engine/objects/datatype/element.hpp"
#include "engine/objects/datatype/signature.hpp"
#include "frameworks/accelerator/accelerator.hpp"

namespace tessera {

class Datatype;
struct Loop;

// Every derived type is a series of blocks, each of some items of an older type. What all blocks share is
// stored once, so a type takes the memory of its description.
struct Blocks {
  Count count = 1;
  std::vector<Count> lengths{1};       // One for all blocks, or one each.
  std::vector<Count> displacements{};  // If there are none, block i lies at first + i * stride.
  Count first = 0;
  Count stride = 0;
  Count unit = 1;                            // The bytes in one step of a displacement or stride.
  std::vector<Ref<const Datatype>> types{};  // One for all blocks, or one each.

  Count length(Count block) const { return lengths[lengths.size() == 1 ? 0 : block]; }
  const Datatype& type(Count block) const { return *types[types.size() == 1 ? 0 : block]; }
  Count byte_displacement(Count block) const {
    return (displacements.empty() ? first + block * stride : displacements[block]) * unit;
  }
};

// The call that made a type, as far as its blocks do not record it.
struct Origin {
  int combiner = MPI_COMBINER_NAMED;
  bool large = false;              // It was a large-count call.
  std::vector<Count> arguments{};  // Of subarrays, distributed arrays and Fortran's parameterised types.
  Ref<const Datatype> old_type{};  // Of subarrays and distributed arrays.
};

struct Bounds {
  Count lower;
  Count extent;
};

struct BasicType {
  Count size;
  Count alignment;
  Count external_size;  // In external32.
  Family family;
  Representation representation;
  std::uint64_t code;  // Distinguishes it from other basic types in signatures.
};

// An item compiled for packing: its loops, and where they start.
struct Layout {
  std::shared_ptr<const Loop> loop;
  Count displacement = 0;
};

class Datatype : public tessera_datatype, public Object, public DestroyedWithAllLocks {
 public:
  static constexpr bool is_used_by_all_workers = true;
  static constexpr HandleKind<MPI_Datatype> handles{0x200, 0x2eb, MPI_ERR_TYPE, "datatype",
                                                    "MPI_DATATYPE_NULL"};

  // Walks over a type recurse, so deeper nesting than this is refused.
  static constexpr int deepest_nesting = 4096;

  explicit Datatype(const BasicType& basic);
  // `bounds` replace those of the blocks, as in MPI_Type_create_resized.
  Datatype(Blocks blocks, Origin origin, std::optional<Bounds> bounds = {});
  // For the library's own transfers of one item: it has no elements or bounds, only a way to be packed.
  explicit Datatype(Layout layout);
  // The same type for one buffer in a device's memory; see placements.hpp.
  Datatype(const Datatype& original, const accelerator::Memory& memory);

  static const Datatype& from(const tessera_datatype& face) { return static_cast<const Datatype&>(face); }

  bool is_committed() const { return committed_; }
  void commit();

  Count lower_bound() const { return lower_bound_; }
  Count alignment() const { return alignment_; }
  Count external_size() const { return external_size_; }

  // Whether one item is one run of bytes, in order. `contiguous` says so of any number of items.
  bool is_dense() const { return dense_; }

  // For statuses. The first two give MPI_UNDEFINED if `bytes` end inside an item or a basic element.
  Count items_in(Count bytes) const;
  Count elements_in(Count bytes) const;
  Count bytes_of_elements(Count elements) const;
  Count whole_elements_in(Count bytes) const;

  // Equal for equal type signatures, on all processes.
  Signature signature() const;  // Of one item.
  std::uint64_t signature_hash(Count count) const { return signature().repeated(count).hash(); }
  // The signature of the first bytes of a series of items. Nothing if they end inside a basic element.
  std::optional<Signature> signature_of_first(Count bytes) const;

  // The one predefined type of which this is built, or null. A pair type counts as one.
  const Datatype* element() const { return element_; }
  Family family() const { return family_; }
  Representation representation() const { return representation_; }

  // If any number of items is a C array of `element()`, that array's length per item, and otherwise 0.
  Count array_length() const { return array_length_; }

  // Null unless it was made for a buffer in a device's memory.
  const accelerator::Memory* memory() const { return memory_.get(); }
  // The type that the user has named.
  const Datatype& original() const { return memory_ ? blocks_.type(0) : *this; }

  bool is_basic() const { return depth_ == 0; }
  const Blocks& blocks() const { return blocks_; }
  const Origin& origin() const { return origin_; }
  const Layout& layout() const;

  // Makes a structure of a value and an index count as one element.
  void declare_pair(Representation representation);

  // Named types cannot be freed, nor can those that were made for a Fortran kind or a pair.
  bool is_permanent() const;

  // Decoding gives the user further handles to a type. Its attributes last until all are freed.
  int user_handles() const { return user_handles_; }
  void add_user_handle() const { ++user_handles_; }
  void drop_user_handle() { --user_handles_; }

  // For messages: its name, or else how it was made.
  std::string describe() const;

  std::string name;
  Attributes attributes;

 private:
  void measure_contents();
  void measure_bounds(std::optional<Bounds> bounds);
  void find_element();
  bool has_one_basic_type() const { return element_ != nullptr && element_->is_basic(); }

  // Converts a prefix of a series of items from one unit (bytes or basic elements) to the other.
  struct Prefix {
    Count converted;
    bool exact;  // False if a part of a basic element is left over.
  };
  Prefix convert_prefix(Count amount, Count Datatype::*from, Count Datatype::*to) const;

  bool committed_ = false;
  bool dense_ = true;
  bool has_markers_ = false;  // Its bounds were set by resizing it or a part of it.
  Family family_ = Family::other;
  Representation representation_ = Representation::none;
  Count array_length_ = 0;
  const Datatype* element_ = nullptr;

  Count lower_bound_ = 0;
  Count alignment_ = 1;
  Count element_count_ = 0;  // Of basic elements: a pair has two.
  Count external_size_ = 0;
  Signature signature_;  // Unset in a derived type of one basic type, which saves time in making it.
  int depth_ = 0;
  mutable int user_handles_ = 1;

  std::unique_ptr<const accelerator::Memory> memory_;
  Blocks blocks_;
  Origin origin_;
  mutable Layout layout_;
};

// Defines the named types, once. They last until the process exits.
void define_predefined_datatypes();

inline const Datatype& predefined_datatype(MPI_Datatype handle) {
  return *Predefined<Datatype>::find(reinterpret_cast<std::uintptr_t>(handle));
}

inline const Datatype& byte_type() { return predefined_datatype(MPI_BYTE); }

// A type that is built of MPI_PACKED matches any type signature.
inline bool is_packed(const Datatype& type) { return type.element() == &predefined_datatype(MPI_PACKED); }

}  // namespace tessera
