#include "bindings/compat/callbacks.hpp"

#include <cstdlib>

#include "bindings/compat/codecs.hpp"
#include "bindings/fortran/trampolines.hpp"

namespace tessera::compat {
namespace {

using Key = Constant<foreign::keys>;
using Type = HandleCodec<MPI_Datatype>;

template <class... Arguments>
int call(Callback function, Arguments... arguments) {
  return ErrorCode::to_native(reinterpret_cast<int (*)(Arguments...)>(function)(arguments...));
}

// For each type of function, `Adapter::run` takes the program's function and then Tessera's arguments.
template <class NativeFunction>
struct Adapter;

template <class Count>
struct Adapter<void(void*, void*, Count*, MPI_Datatype*)> {
  static void run(Callback function, void* in, void* inout, Count* count, MPI_Datatype* datatype) {
    Type::Foreign type = Type::to_foreign(*datatype);
    reinterpret_cast<void (*)(void*, void*, Count*, Type::Foreign*)>(function)(in, inout, count, &type);
  }
};

template <class Native>
struct Adapter<void(Native*, int*, ...)> {
  static void run(Callback function, Native* object, int* code) {
    Handle<Native> handle = HandleCodec<Native>::to_foreign(*object);
    int foreign_code = ErrorCode::to_foreign(*code);
    // Open MPI's handlers may read a text as their third argument.
    reinterpret_cast<void (*)(Handle<Native>*, int*, ...)>(function)(&handle, &foreign_code, "", nullptr);
    *code = ErrorCode::to_native(foreign_code);
  }
};

template <class Native>
struct Adapter<int(Native, int, void*, void*, void*, int*)> {
  static int run(Callback function, Native object, int key, void* state, void* value, void* copy, int* keep) {
    return call(function, HandleCodec<Native>::to_foreign(object), Key::to_foreign(key), state, value, copy,
                keep);
  }
};

template <class Native>
struct Adapter<int(Native, int, void*, void*)> {
  static int run(Callback function, Native object, int key, void* value, void* state) {
    return call(function, HandleCodec<Native>::to_foreign(object), Key::to_foreign(key), value, state);
  }
};

template <>
struct Adapter<MPI_Grequest_query_function> {
  static int run(Callback function, void* state, MPI_Status* status) {
    constexpr int untouched = StatusCodec::untouched;
    Status theirs{};
    StatusCodec::write_changes({untouched, untouched, untouched, {}}, *status, theirs);
    const int code = call(function, state, &theirs);
    *status = StatusCodec::to_native(theirs);
    return code;
  }
};

template <>
struct Adapter<MPI_Grequest_free_function> {
  static int run(Callback function, void* state) { return call(function, state); }
};

template <>
struct Adapter<MPI_Grequest_cancel_function> {
  static int run(Callback function, void* state, int complete) { return call(function, state, complete); }
};

template <>
struct Adapter<MPI_Datarep_extent_function> {
  static int run(Callback function, MPI_Datatype datatype, MPI_Aint* extent, void* state) {
    return call(function, Type::to_foreign(datatype), extent, state);
  }
};

template <class Count>
struct Adapter<int(void*, MPI_Datatype, Count, void*, MPI_Offset, void*)> {
  static int run(Callback function, void* in_memory, MPI_Datatype datatype, Count count, void* in_file,
                 MPI_Offset position, void* state) {
    return call(function, in_memory, Type::to_foreign(datatype), count, in_file, position, state);
  }
};

}  // namespace

template <class NativeFunction>
NativeFunction* to_native_callback(Callback function) {
  if (function == nullptr) return nullptr;
  NativeFunction* const bound = fortran::bind<NativeFunction>(&Adapter<NativeFunction>::run, function);
  // As an attribute's callback, null would mean "do nothing", and the program would go on with wrong values.
  if (bound == nullptr) std::_Exit(native.MPI_Abort(MPI_COMM_WORLD, MPI_ERR_OTHER));
  return bound;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type.
#define TESSERA_TRANSLATE(Function) template Function* to_native_callback<Function>(Callback)
TESSERA_TRANSLATE(MPI_User_function);
TESSERA_TRANSLATE(MPI_User_function_c);
TESSERA_TRANSLATE(MPI_Comm_errhandler_function);
TESSERA_TRANSLATE(MPI_File_errhandler_function);
TESSERA_TRANSLATE(MPI_Session_errhandler_function);
TESSERA_TRANSLATE(MPI_Win_errhandler_function);
TESSERA_TRANSLATE(MPI_Comm_copy_attr_function);
TESSERA_TRANSLATE(MPI_Comm_delete_attr_function);
TESSERA_TRANSLATE(MPI_Type_copy_attr_function);
TESSERA_TRANSLATE(MPI_Type_delete_attr_function);
TESSERA_TRANSLATE(MPI_Win_copy_attr_function);
TESSERA_TRANSLATE(MPI_Win_delete_attr_function);
TESSERA_TRANSLATE(MPI_Grequest_query_function);
TESSERA_TRANSLATE(MPI_Grequest_free_function);
TESSERA_TRANSLATE(MPI_Grequest_cancel_function);
TESSERA_TRANSLATE(MPI_Datarep_extent_function);
TESSERA_TRANSLATE(MPI_Datarep_conversion_function);
TESSERA_TRANSLATE(MPI_Datarep_conversion_function_c);

}  // namespace tessera::compat
