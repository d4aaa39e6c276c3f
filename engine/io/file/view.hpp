// The bytes of a file that a rank sees. A position counts those bytes, and an offset counts the file's.
// Everything works on the filetype's loops, so nothing here grows with the number of its runs.
#pragma once

#include "engine/io/file/representation.hpp"
#include "engine/io/system/system_file.hpp"

namespace tessera::io {

class View {
 public:
  View(Count displacement, const Datatype& etype, const Datatype& filetype,
       const DataRepresentation& representation);

  Count displacement() const { return displacement_; }
  void move_to(Count displacement) { displacement_ = displacement; }
  const Datatype& etype() const { return *etype_; }
  const Datatype& filetype() const { return *filetype_; }
  const DataRepresentation& representation() const { return *representation_; }

  Count etype_size() const { return etype_size_; }  // In the file.
  bool is_empty() const { return tile_->size == 0; }
  bool is_contiguous() const { return tile_->contiguous != 0; }

  // Whether each byte of one filetype lies after the one before it.
  bool filetype_ascends() const { return tile_ascends_; }
  // The same for some positions, which may span several filetypes.
  bool ascends(Range positions) const;

  // The positions of `bytes` from an etype on. Throws if they lie beyond what a file can hold.
  Range positions_from(Count etypes, Count bytes) const;

  Count offset_of(Count position) const;
  Count offset_of_etype(Count etypes) const;

  // For ascending positions: the first that lies at `offset` or later, or else their end.
  Count position_at(Count offset, Range among) const;
  // For ascending positions: from their first byte to their last.
  Range offsets_of(Range positions) const;

  // The first etype that a file of this size has no part of.
  Count etypes_within(Count file_size) const;

  // About how many separate runs of the file those positions make.
  Count runs_in(Range positions) const;

  // The view as a buffer, over memory at `image` that holds the file from `offset` on. With no arguments, the
  // addresses are offsets.
  Buffer over(std::byte* image = nullptr, Count offset = 0) const {
    return {displaced(image, displacement_ - offset), 0, tile_.get()};
  }

 private:
  Count displacement_;
  Ref<const Datatype> etype_;
  Ref<const Datatype> filetype_;
  const DataRepresentation* representation_;

  Count etype_size_;
  Ref<const Datatype> tile_;  // The filetype as it lies in the file.
  Count runs_per_tile_ = 1;
  bool tile_ascends_ = true;
};

inline Count offset_at(const std::byte* address) { return reinterpret_cast<std::intptr_t>(address); }

}  // namespace tessera::io
