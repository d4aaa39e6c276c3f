#include "engine/objects/datatype/datatype.hpp"

#include <algorithm>
#include <limits>

#include "engine/objects/datatype/arithmetic.hpp"
#include "engine/objects/datatype/loop.hpp"

namespace tessera {
namespace {

// The least and the greatest of some bounds.
struct Hull {
  Count lower = std::numeric_limits<Count>::max();
  Count upper = std::numeric_limits<Count>::min();
  bool empty = true;

  // Adds the bounds of items whose origins lie from `least` to `greatest`.
  void add(Count least, Count greatest, Bounds item) {
    lower = std::min(lower, checked_sum(least, item.lower));
    upper = std::max(upper, checked_sum(greatest, item.lower + item.extent));
    empty = false;
  }

  Bounds bounds() const { return empty ? Bounds{0, 0} : Bounds{lower, checked_difference(upper, lower)}; }
};

Count checked_displacement(const Blocks& blocks, Count block) {
  const Count steps = blocks.displacements.empty()
                          ? checked_sum(blocks.first, checked_product(block, blocks.stride))
                          : blocks.displacements[block];
  return checked_product(steps, blocks.unit);
}

// Calls visit(type, items) for each stretch of the type signature, until it returns false.
template <class Visitor>
void for_each_stretch(const Blocks& blocks, Visitor visit) {
  if (blocks.types.size() != 1) {
    for (Count block = 0; block < blocks.count; ++block)
      if (!visit(blocks.type(block), blocks.length(block))) return;
    return;
  }
  Count items = 0;
  for (const Count length : blocks.lengths) items = checked_sum(items, length);
  visit(blocks.type(0), blocks.lengths.size() == 1 ? checked_product(items, blocks.count) : items);
}

// Whether each block is one run that starts where the one before it ends.
bool blocks_are_dense(const Blocks& blocks) {
  const Count deciding = blocks.displacements.empty() ? std::min<Count>(blocks.count, 2) : blocks.count;
  std::optional<Count> end;
  for (Count block = 0; block < deciding; ++block) {
    const Datatype& type = blocks.type(block);
    const Count length = blocks.length(block);
    if (length == 0 || type.size == 0) continue;
    if (!type.is_dense() || (length > 1 && !type.contiguous)) return false;
    const Count start = blocks.byte_displacement(block) + type.true_lower_bound;
    if (end && *end != start) return false;
    end = start + length * type.size;
  }
  return true;
}

}  // namespace

Datatype::Datatype(const BasicType& basic)
    : tessera_datatype{basic.size, basic.size, 0, basic.size, 1},
      committed_{true},
      family_{basic.family},
      representation_{basic.representation},
      array_length_{1},
      element_{this},
      alignment_{basic.alignment},
      element_count_{1},
      external_size_{basic.external_size},
      signature_{Signature::of_basic(basic.code)},
      blocks_{.count = 0, .lengths = {}} {}

Datatype::Datatype(Blocks blocks, Origin origin, std::optional<Bounds> bounds)
    : tessera_datatype{}, depth_{1}, blocks_{std::move(blocks)}, origin_{std::move(origin)} {
  for (const auto& type : blocks_.types) depth_ = std::max(depth_, type->depth_ + 1);
  if (depth_ > deepest_nesting) {
    fail(MPI_ERR_TYPE,
         "the datatype would be nested more than {} deep; put its parts side by side in one "
         "MPI_Type_create_struct instead",
         deepest_nesting);
  }
  measure_contents();
  measure_bounds(bounds);
  dense_ = blocks_are_dense(blocks_);
  contiguous = size == 0 || (dense_ && extent == size);
  find_element();
  if (has_one_basic_type()) return;
  for_each_stretch(blocks_, [this](const Datatype& type, Count items) {
    signature_ = signature_.followed_by(type.signature().repeated(items));
    return true;
  });
}

Datatype::Datatype(Layout layout)
    : tessera_datatype{}, committed_{true}, dense_{false}, depth_{1}, layout_{std::move(layout)} {
  size = layout_.loop->size;
}

Datatype::Datatype(const Datatype& original, const accelerator::Memory& memory)
    : Datatype{Blocks{.types = {original}}, Origin{MPI_COMBINER_DUP}} {
  committed_ = true;
  contiguous = 0;
  dense_ = false;
  array_length_ = 0;
  memory_ = std::make_unique<const accelerator::Memory>(memory);
}

void Datatype::measure_contents() {
  for_each_stretch(blocks_, [this](const Datatype& type, Count items) {
    if (items == 0 || type.size == 0) return true;
    size = checked_sum(size, checked_product(items, type.size));
    external_size_ += items * type.external_size_;
    element_count_ += items * type.element_count_;
    alignment_ = std::max(alignment_, type.alignment_);
    return true;
  });
}

// As the standard defines them: by the markers that resizing leaves if there are any, and otherwise by the
// data, padded to its alignment. As in other MPIs, that also covers the padding of a misaligned part.
void Datatype::measure_bounds(std::optional<Bounds> bounds) {
  Hull data;
  Hull parts;
  Hull markers;
  // Of evenly spaced blocks, only the first and the last matter.
  const Count step = blocks_.displacements.empty() ? std::max<Count>(blocks_.count - 1, 1) : 1;
  for (Count block = 0; block < blocks_.count; block += std::min(step, blocks_.count - block)) {
    const Datatype& type = blocks_.type(block);
    if (blocks_.length(block) == 0) continue;
    const Count first = checked_displacement(blocks_, block);
    const Count last = checked_sum(first, checked_product(blocks_.length(block) - 1, type.extent));
    const auto [least, greatest] = std::minmax(first, last);
    if (type.size != 0) data.add(least, greatest, {type.true_lower_bound, type.true_extent});
    if (type.size != 0 && !type.has_markers_) parts.add(least, greatest, {type.lower_bound_, type.extent});
    if (type.has_markers_) markers.add(least, greatest, {type.lower_bound_, type.extent});
  }

  const Bounds true_bounds = data.bounds();
  true_lower_bound = true_bounds.lower;
  true_extent = true_bounds.extent;

  if (!bounds && !markers.empty) bounds = markers.bounds();
  has_markers_ = bounds.has_value();
  const Count covered = parts.bounds().extent;
  const Count padding = (alignment_ - covered % alignment_) % alignment_;
  lower_bound_ = bounds ? bounds->lower : true_lower_bound;
  extent = bounds ? bounds->extent : checked_sum(covered, padding);
  checked_sum(lower_bound_, extent);
}

void Datatype::find_element() {
  for_each_stretch(blocks_, [this](const Datatype& type, Count items) {
    if (items == 0 || type.size == 0) return true;
    element_ = element_ == nullptr || element_ == type.element_ ? type.element_ : nullptr;
    return element_ != nullptr;
  });
  if (element_ == nullptr) return;
  family_ = element_->family_;
  representation_ = element_->representation_;

  // The pairs that have padding form arrays too, though not contiguous ones.
  const bool one_array = element_->contiguous
                             ? contiguous != 0
                             : blocks_.count == 1 && blocks_.type(0).array_length_ != 0 &&
                                   Int128{blocks_.length(0)} * blocks_.type(0).extent == extent;
  if (one_array) array_length_ = size / element_->size;
}

Signature Datatype::signature() const {
  return has_one_basic_type() ? element_->signature_.repeated(element_count_) : signature_;
}

std::optional<Signature> Datatype::signature_of_first(Count bytes) const {
  if (bytes == 0) return Signature{};
  Signature prefix = signature().repeated(bytes / size);
  Count rest = bytes % size;
  if (rest == 0) return prefix;
  if (is_basic()) return std::nullopt;
  // Blocks of one type are one series, however many they are.
  for (Count block = 0; rest > 0; ++block) {
    const Datatype& type = blocks_.type(block);
    const Count part = blocks_.types.size() == 1 ? rest : std::min(rest, blocks_.length(block) * type.size);
    const std::optional<Signature> next = type.signature_of_first(part);
    if (!next) return std::nullopt;
    prefix = prefix.followed_by(*next);
    rest -= part;
  }
  return prefix;
}

void Datatype::declare_pair(Representation representation) {
  signature_ = signature();
  family_ = Family::pair;
  representation_ = representation;
  element_ = this;
  array_length_ = 1;
}

void Datatype::commit() {
  if (!contiguous) layout();
  committed_ = true;
}

const Layout& Datatype::layout() const {
  if (!layout_.loop) layout_ = compile(*this);
  return layout_;
}

Count Datatype::items_in(Count bytes) const {
  if (size == 0) return bytes == 0 ? 0 : MPI_UNDEFINED;
  return bytes % size == 0 ? bytes / size : MPI_UNDEFINED;
}

Count Datatype::elements_in(Count bytes) const {
  if (size == 0) return items_in(bytes);
  const Prefix prefix = convert_prefix(bytes, &Datatype::size, &Datatype::element_count_);
  return prefix.exact ? prefix.converted : MPI_UNDEFINED;
}

Count Datatype::whole_elements_in(Count bytes) const {
  if (size == 0) return 0;
  return convert_prefix(bytes, &Datatype::size, &Datatype::element_count_).converted;
}

Count Datatype::bytes_of_elements(Count elements) const {
  if (size == 0) return 0;
  return convert_prefix(elements, &Datatype::element_count_, &Datatype::size).converted;
}

Datatype::Prefix Datatype::convert_prefix(Count amount, Count Datatype::*from, Count Datatype::*to) const {
  Count converted = 0;
  for (const Datatype* type = this;;) {
    converted = checked_sum(converted, checked_product(amount / type->*from, type->*to));
    amount %= type->*from;
    if (amount == 0 || type->is_basic()) return {converted, amount == 0};
    for_each_stretch(type->blocks_, [&](const Datatype& part, Count items) {
      if (amount < items * part.*from) {
        type = &part;
        return false;
      }
      amount -= items * part.*from;
      converted += items * part.*to;
      return true;
    });
  }
}

bool Datatype::is_permanent() const {
  const int combiner = origin_.combiner;
  return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_VALUE_INDEX ||
         combiner == MPI_COMBINER_F90_REAL || combiner == MPI_COMBINER_F90_COMPLEX ||
         combiner == MPI_COMBINER_F90_INTEGER;
}

std::string Datatype::describe() const {
  if (memory_) return original().describe();
  if (!name.empty()) return name;
  if (element_ == nullptr || element_->name.empty())
    return fmt::format("a derived datatype of {} bytes", size);
  return fmt::format("a datatype of {} bytes derived from {}", size, element_->name);
}

}  // namespace tessera
