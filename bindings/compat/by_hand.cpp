// The entry points that both families have, and that Tessera's description of the API does not give.
#include "bindings/compat/entry_point.hpp"

using namespace tessera::compat;

using Datatype = Handle<MPI_Datatype>;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define TESSERA_CONVERSIONS(Native, stem, to, from)                                                   \
  int PMPI_##stem##_##to(Handle<Native> handle) { return HandleCodec<Native>::to_fortran(handle); }   \
  Handle<Native> PMPI_##stem##_##from(int value) { return HandleCodec<Native>::from_fortran(value); } \
  TESSERA_WEAK_TWIN(MPI_##stem##_##to);                                                               \
  TESSERA_WEAK_TWIN(MPI_##stem##_##from)

#define TESSERA_INTEGER_FORMS(Native, stem)    \
  TESSERA_CONVERSIONS(Native, stem, c2f, f2c); \
  TESSERA_CONVERSIONS(Native, stem, toint, fromint)

// In both families a status has the same bytes in every language.
#define TESSERA_STATUS_CONVERSION(way)                    \
  int PMPI_Status_##way(const Status* from, Status* to) { \
    *to = *from;                                          \
    return MPI_SUCCESS;                                   \
  }                                                       \
  TESSERA_WEAK_TWIN(MPI_Status_##way)

#define TESSERA_NO_EVENTS(name)                                            \
  int P##name() { return ErrorCode::to_foreign(MPI_T_ERR_INVALID_INDEX); } \
  TESSERA_WEAK_TWIN(name)
// NOLINTEND(bugprone-macro-parentheses)

#pragma GCC visibility push(default)
extern "C" {

TESSERA_INTEGER_FORMS(MPI_Comm, Comm);
TESSERA_INTEGER_FORMS(MPI_Datatype, Type);
TESSERA_INTEGER_FORMS(MPI_Errhandler, Errhandler);
TESSERA_INTEGER_FORMS(MPI_File, File);
TESSERA_INTEGER_FORMS(MPI_Group, Group);
TESSERA_INTEGER_FORMS(MPI_Info, Info);
TESSERA_INTEGER_FORMS(MPI_Message, Message);
TESSERA_INTEGER_FORMS(MPI_Op, Op);
TESSERA_INTEGER_FORMS(MPI_Request, Request);
TESSERA_INTEGER_FORMS(MPI_Session, Session);
TESSERA_INTEGER_FORMS(MPI_Win, Win);

TESSERA_STATUS_CONVERSION(c2f);
TESSERA_STATUS_CONVERSION(f2c);
TESSERA_STATUS_CONVERSION(c2f08);
TESSERA_STATUS_CONVERSION(f082c);
TESSERA_STATUS_CONVERSION(f2f08);
TESSERA_STATUS_CONVERSION(f082f);

// This is not the standard ABI.
int PMPI_Abi_get_version(int* major, int* minor) {
  *major = *minor = -1;
  return MPI_SUCCESS;
}
TESSERA_WEAK_TWIN(MPI_Abi_get_version);

int PMPI_Get_library_version(char* version, int* length) {
  char own[MPI_MAX_LIBRARY_VERSION_STRING];
  const int code = native.MPI_Get_library_version(version != nullptr ? own : nullptr, length);
  if (code != MPI_SUCCESS || version == nullptr) return ErrorCode::to_foreign(code);
  *length = static_cast<int>(library_version(own).copy(version, foreign::max_library_version_string - 1));
  version[*length] = '\0';
  return MPI_SUCCESS;
}
TESSERA_WEAK_TWIN(MPI_Get_library_version);

int PMPI_Pcontrol(int, ...) { return MPI_SUCCESS; }
TESSERA_WEAK_TWIN(MPI_Pcontrol);

// The drop-in libraries offer no events, and so no index or handle of one is valid.
int PMPI_T_event_get_num(int* count) { return *count = 0; }
TESSERA_WEAK_TWIN(MPI_T_event_get_num);
int PMPI_T_source_get_num(int* count) { return *count = 0; }
TESSERA_WEAK_TWIN(MPI_T_source_get_num);
int PMPI_T_category_get_events(int category, int /*room*/, int* /*indices*/) {
  int hidden = 0;
  return ErrorCode::to_foreign(native.MPI_T_category_get_num_events(category, &hidden));
}
TESSERA_WEAK_TWIN(MPI_T_category_get_events);
int PMPI_T_category_get_num_events(int category, int* count) {
  *count = 0;
  return PMPI_T_category_get_events(category, 0, nullptr);
}
TESSERA_WEAK_TWIN(MPI_T_category_get_num_events);

TESSERA_NO_EVENTS(MPI_T_event_callback_get_info);
TESSERA_NO_EVENTS(MPI_T_event_callback_set_info);
TESSERA_NO_EVENTS(MPI_T_event_copy);
TESSERA_NO_EVENTS(MPI_T_event_get_index);
TESSERA_NO_EVENTS(MPI_T_event_get_info);
TESSERA_NO_EVENTS(MPI_T_event_get_source);
TESSERA_NO_EVENTS(MPI_T_event_get_timestamp);
TESSERA_NO_EVENTS(MPI_T_event_handle_alloc);
TESSERA_NO_EVENTS(MPI_T_event_handle_free);
TESSERA_NO_EVENTS(MPI_T_event_handle_get_info);
TESSERA_NO_EVENTS(MPI_T_event_handle_set_info);
TESSERA_NO_EVENTS(MPI_T_event_read);
TESSERA_NO_EVENTS(MPI_T_event_register_callback);
TESSERA_NO_EVENTS(MPI_T_event_set_dropped_handler);
TESSERA_NO_EVENTS(MPI_T_source_get_info);
TESSERA_NO_EVENTS(MPI_T_source_get_timestamp);
}
#pragma GCC visibility pop
