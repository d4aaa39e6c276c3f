#include "bindings/compat/results.hpp"

#include <algorithm>
#include <atomic>

namespace tessera::compat {

// The program keeps the pointer, so each value gets a place that lasts.
void translate_attribute(int key, void* value) {
  const int*& pointer = *static_cast<const int**>(value);
  const auto point_into = [&](const auto& table) {
    for (const Pair& pair : table)
      if (pair.native == *pointer) return void(pointer = &pair.foreign);
  };
  static constinit int last_used_code = 0;
  switch (Constant<foreign::keys>::to_native(key)) {
    case MPI_HOST:
    case MPI_IO:
      return point_into(foreign::ranks);
    case MPI_WIN_CREATE_FLAVOR:
      return point_into(foreign::flavours);
    case MPI_WIN_MODEL:
      return point_into(foreign::models);
    case MPI_LASTUSEDCODE:
      std::atomic_ref{last_used_code}.store(ErrorCode::to_foreign(*pointer));
      pointer = &last_used_code;
      return;
    default:
      return;
  }
}

void translate_contents(Handle<MPI_Datatype> datatype, int* integers) {
  MPI_Count count = 0;
  MPI_Count unused = 0;
  int combiner = 0;
  native.MPI_Type_get_envelope_c(HandleCodec<MPI_Datatype>::to_native(datatype), &count, &unused, &unused,
                                 &unused, &combiner);
  if (combiner != MPI_COMBINER_SUBARRAY && combiner != MPI_COMBINER_DARRAY) return;
  // The order comes last. Before it, a distributed array has its distributions, their arguments and its grid.
  int& order = integers[count - 1];
  order = Constant<foreign::orders>::to_foreign(order);
  if (combiner != MPI_COMBINER_DARRAY) return;
  const std::ptrdiff_t dimensions = integers[2];
  int* distributions = &order - 3 * dimensions;
  int* arguments = distributions + dimensions;
  std::transform(distributions, arguments, distributions, Constant<foreign::distributions>::to_foreign);
  std::transform(arguments, arguments + dimensions, arguments,
                 Constant<foreign::distribution_arguments>::to_foreign);
}

// A program that lists the keys would get a key that is too long cut short, and then find no value for it.
void remove_long_keys(Handle<MPI_Info> hints) {
  MPI_Info info = HandleCodec<MPI_Info>::to_native(hints);
  int count = 0;
  native.MPI_Info_get_nkeys(info, &count);
  for (int place = count - 1; place >= 0; --place) {
    char key[MPI_MAX_INFO_KEY];
    native.MPI_Info_get_nthkey(info, place, key);
    if (std::strlen(key) >= foreign::max_info_key) native.MPI_Info_delete(info, key);
  }
}

void translate_detached(void* address) {
  void*& buffer = *static_cast<void**>(address);
  if (buffer == MPI_BUFFER_AUTOMATIC)
    buffer = handle_numbered<void*>(std::intptr_t{foreign::buffer_automatic});
}

// Only the root's arguments tell how many there are, so the library is asked.
void translate_error_codes(int* codes) {
  std::transform(codes, codes + native.take_count_of_error_codes(), codes, ErrorCode::to_foreign);
}

}  // namespace tessera::compat
