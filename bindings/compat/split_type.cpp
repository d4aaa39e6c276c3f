// MPI_Comm_split_type, where a family's own split types become MPI_COMM_TYPE_HW_GUIDED with a hint.
#include "bindings/compat/entry_point.hpp"

using namespace tessera::compat;

namespace {

// Makes a communicator of the caller alone, without the other ranks.
int split_off_caller(MPI_Comm whole, MPI_Comm* part) {
  int rank = 0;
  MPI_Group everyone = MPI_GROUP_NULL;
  MPI_Group caller = MPI_GROUP_NULL;
  native.MPI_Comm_rank(whole, &rank);
  native.MPI_Comm_group(whole, &everyone);
  native.MPI_Group_incl(everyone, 1, &rank, &caller);
  const int code = native.MPI_Comm_create_group(whole, caller, 0, part);
  native.MPI_Group_free(&caller);
  native.MPI_Group_free(&everyone);
  return code;
}

int split_by_resource(MPI_Comm whole, const char* resource, int key, MPI_Comm* part) {
  MPI_Info hints = MPI_INFO_NULL;
  native.MPI_Info_create(&hints);
  native.MPI_Info_set(hints, "mpi_hw_resource_type", resource);
  const int code = native.MPI_Comm_split_type(whole, MPI_COMM_TYPE_HW_GUIDED, key, hints, part);
  native.MPI_Info_free(&hints);
  if (code != MPI_SUCCESS || *part != MPI_COMM_NULL) return code;

  // The caller is not bound to one such resource, but expects a communicator all the same.
  int is_inter = 0;
  native.MPI_Comm_test_inter(whole, &is_inter);
  return is_inter != 0 ? code : split_off_caller(whole, part);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int PMPI_Comm_split_type(Handle<MPI_Comm> comm, int split_type, int key, Handle<MPI_Info> info,
                         Handle<MPI_Comm>* newcomm) {
  MPI_Comm whole = HandleCodec<MPI_Comm>::to_native(comm);
  One<HandleCodec<MPI_Comm>, Direction::out> part{newcomm};
  if (const char* resource = resource_of_split_type(split_type))
    return ErrorCode::to_foreign(split_by_resource(whole, resource, key, part));
  const int type = Constant<foreign::split_types>::to_native(split_type);
  return ErrorCode::to_foreign(
      native.MPI_Comm_split_type(whole, type, key, HandleCodec<MPI_Info>::to_native(info), part));
}
TESSERA_WEAK_TWIN(MPI_Comm_split_type);
}
#pragma GCC visibility pop
