#include "bindings/fortran/section.hpp"

#include <cstdio>
#include <memory>
#include <utility>

#include "bindings/c/private_api.hpp"
#include "bindings/fortran/handles.hpp"
#include "bindings/fortran/plain_arguments.hpp"

namespace tessera::fortran {
namespace {

int add_error_code(int error_class) {
  int code = error_class;
  PMPI_Add_error_code(error_class, &code);
  return code;
}

// The first `count` items of a section whose runs hold `per_run` each: so many whole slices along the last
// dimension, then so many along the one before, and so on.
MPI_Datatype describe(const Layout& layout, MPI_Count per_run, MPI_Count count, MPI_Datatype item) {
  struct Slice {
    MPI_Datatype type;
    MPI_Count items;
  };
  std::vector<Slice> slices{{MPI_DATATYPE_NULL, per_run}};
  PMPI_Type_contiguous_c(per_run, item, &slices[0].type);
  for (int place = 0; place + 1 < layout.rank; ++place) {
    const auto [extent, stride] = layout.dimensions[place];
    Slice next{MPI_DATATYPE_NULL, slices.back().items * extent};
    PMPI_Type_create_hvector_c(extent, 1, stride, slices.back().type, &next.type);
    slices.push_back(next);
  }

  std::vector<MPI_Datatype> parts;
  std::vector<MPI_Count> starts{0};
  for (int place = layout.rank - 1; place >= 0; --place) {
    const MPI_Count whole = count / slices[place].items;
    const MPI_Aint stride = layout.dimensions[place].stride;
    PMPI_Type_create_hvector_c(whole, 1, stride, slices[place].type, &parts.emplace_back());
    PMPI_Type_free(&slices[place].type);
    starts.push_back(starts.back() + whole * stride);
    count %= slices[place].items;
  }
  PMPI_Type_contiguous_c(count, item, &parts.emplace_back());

  MPI_Datatype result = MPI_DATATYPE_NULL;
  const std::vector<MPI_Count> ones(parts.size(), 1);
  PMPI_Type_create_struct_c(static_cast<MPI_Count>(parts.size()), ones.data(), starts.data(), parts.data(),
                            &result);
  PMPI_Type_commit(&result);
  for (MPI_Datatype& part : parts) PMPI_Type_free(&part);
  return result;
}

// The rows of the part that has the first `rank` dimensions and begins at `start`.
void add_rows(const Layout& layout, int rank, char* start, std::vector<SectionRows>& all) {
  const auto [extent, stride] = layout.dimensions[rank - 1];
  if (rank == 1) return all.push_back({start, layout.run, extent, stride});
  for (MPI_Aint place = 0; place < extent; ++place) add_rows(layout, rank - 1, start + place * stride, all);
}

int copy_through_driver(Copy& copy, bool packs) {
  std::vector<SectionRows> all;
  add_rows(copy.layout, copy.layout.rank, copy.layout.base, all);
  return MPIX_Tessera_copy_rows(all, copy.bytes.data(), packs);
}

using Copies = std::vector<std::unique_ptr<Copy>>;

template <int (Copy::*Action)()>
void on_each(void* copies) {
  for (const std::unique_ptr<Copy>& copy : *static_cast<Copies*>(copies)) (*copy.*Action)();
}

void release(void* copies) { delete static_cast<Copies*>(copies); }

}  // namespace

int Copy::refresh() {
  if (is_on_device) return copy_through_driver(*this, true);
  layout.gather(bytes.data());
  return MPI_SUCCESS;
}

int Copy::deliver() {
  if (!is_result) return MPI_SUCCESS;
  if (is_on_device) return copy_through_driver(*this, false);
  layout.scatter(bytes.data());
  return MPI_SUCCESS;
}

Section::Section(const Layout& layout, Copying copying) : address_{c_buffer(layout.base)} {
  if (layout.rank > 0) copy(layout, copying);
}

Section::Section(const Layout& layout, Copying copying, MPI_Count count, MPI_Datatype datatype)
    : address_{c_buffer(layout.base)}, count_{count}, datatype_{datatype} {
  // The call itself reports a bad count or datatype.
  if (layout.rank == 0 || count <= 0 || datatype == MPI_Datatype{} || datatype == MPI_DATATYPE_NULL) return;

  MPI_Aint lower = 0, extent = 0, start = 0, length = 0;
  error_ = PMPI_Type_get_extent(datatype, &lower, &extent);
  if (is_refused()) return;
  PMPI_Type_get_true_extent(datatype, &start, &length);
  if (length == 0) return;

  MPI_Aint last = 0;
  if (__builtin_mul_overflow(count - 1, extent, &last) || start < 0 || last < -start ||
      (last > 0 ? last : 0) > layout.bytes() - start - length) {
    error_ = MPI_ERR_COUNT;
  } else if (extent >= start + length && layout.run % extent == 0) {
    datatype_ = describe(layout, layout.run / extent, count, datatype);
    owns_datatype_ = true;
    count_ = 1;
  } else {
    copy(layout, copying);
  }
}

Section::~Section() {
  if (owns_datatype_) PMPI_Type_free(&datatype_);
  if (copy_ != nullptr) copy_->deliver();
  delete copy_;
}

void Section::copy(const Layout& layout, Copying copying) {
  if (copying == Copying::never) {
    error_ = MPI_ERR_BUFFER;
    return;
  }
  copy_ = new Copy{layout, std::vector<char>(layout.bytes()), copying == Copying::in_and_out,
                   MPIX_Tessera_is_on_device(layout.base)};
  if (copy_->refresh() != MPI_SUCCESS) {
    copy_->is_result = false;
    error_ = MPI_ERR_OTHER;
  }
  address_ = copy_->bytes.data();
}

Copy* Section::release_copy() { return std::exchange(copy_, nullptr); }

int Section::error_code(const char* call) const {
  static const int too_small = add_error_code(MPI_ERR_COUNT);
  static const int not_contiguous = add_error_code(MPI_ERR_BUFFER);
  const auto explained = [call](int code, const char* reason) {
    char text[MPI_MAX_ERROR_STRING];
    std::snprintf(text, sizeof text, "%s: %s", call, reason);
    PMPI_Add_error_string(code, text);
    return code;
  };
  if (error_ == MPI_ERR_COUNT)
    return explained(too_small, "the count and datatype reach beyond the array section that is the buffer");
  if (error_ == MPI_ERR_BUFFER)
    return explained(
        not_contiguous,
        "the buffer is an array section with gaps, which this call cannot use; pass a contiguous array");
  return error_;
}

int keep_copies(int* request, std::initializer_list<Section*> sections) {
  Copies copies;
  for (Section* section : sections)
    if (Copy* copy = section->release_copy()) copies.emplace_back(copy);
  if (copies.empty()) return MPI_SUCCESS;
  return MPIX_Tessera_stage_request(
      HandleVariable<MPI_Request>(request, Intent::inout),
      {new Copies(std::move(copies)), on_each<&Copy::refresh>, on_each<&Copy::deliver>, release});
}

}  // namespace tessera::fortran
