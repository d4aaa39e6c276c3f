// One of mpi_f08's buffers, as C can take it. MPI sees an array section as if its elements were adjacent.
// Where it can, this describes them by a datatype; otherwise it copies them.
#pragma once

#include <initializer_list>
#include <vector>

#include "bindings/fortran/layout.hpp"

namespace tessera::fortran {

enum class Copying { never, in, in_and_out };

struct Copy {
  Layout layout;
  std::vector<char> bytes;
  bool is_result;
  bool is_on_device;

  // These return an error code, and have called the error handler already.
  int refresh();
  int deliver();
};

class Section {
 public:
  Section(const Layout& layout, Copying copying);
  // For a buffer with a count and a datatype of its own, which the call must then take from here.
  Section(const Layout& layout, Copying copying, MPI_Count count, MPI_Datatype datatype);
  ~Section();
  Section(const Section&) = delete;
  Section& operator=(const Section&) = delete;

  void* address() const { return address_; }
  MPI_Count count() const { return count_; }
  MPI_Datatype datatype() const { return datatype_; }

  // For a call that goes on after it returns. Null if there is no copy.
  Copy* release_copy();

  bool is_refused() const { return error_ != MPI_SUCCESS; }

  template <class Handle>
  int raise(const char* call, Handle owner) const {
    const int code = error_code(call);
    call_handler(owner, code);
    return code;
  }

 private:
  static void call_handler(MPI_Comm comm, int code) { PMPI_Comm_call_errhandler(comm, code); }
  static void call_handler(MPI_File file, int code) { PMPI_File_call_errhandler(file, code); }
  static void call_handler(MPI_Session session, int code) { PMPI_Session_call_errhandler(session, code); }
  static void call_handler(MPI_Win win, int code) { PMPI_Win_call_errhandler(win, code); }

  // The code's error string names the call, for the library's message.
  int error_code(const char* call) const;
  void copy(const Layout& layout, Copying copying);

  void* address_;
  MPI_Count count_ = 0;
  MPI_Datatype datatype_ = MPI_DATATYPE_NULL;
  bool owns_datatype_ = false;
  Copy* copy_ = nullptr;  // Owned.
  int error_ = MPI_SUCCESS;
};

// Hands any copies of these sections over to a new request, which may get another number. Returns an error
// code.
int keep_copies(int* request, std::initializer_list<Section*> sections);

}  // namespace tessera::fortran
