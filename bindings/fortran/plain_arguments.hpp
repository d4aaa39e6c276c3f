// Sentinels, indices and error codes.
#pragma once

#include <mpi.h>

#include <vector>

#include "bindings/fortran/sentinels.hpp"

namespace tessera::fortran {

// Each gives C's sentinel for Fortran's, and any other address as it is.
void* c_buffer(void* buffer);
int* c_integers(int* integers);
MPI_Status* c_status(MPI_Status* status);

// mpi_f08 lets a program leave ierror out.
inline void report(int* ierror, int code) {
  if (ierror != nullptr) *ierror = code;
}

int copy_status(const MPI_Status* from, MPI_Status* to);
std::vector<MPI_Aint> widened(const int* integers, int count);

// Fortran numbers the requests of an array from 1.
class OutIndex {
 public:
  explicit OutIndex(int* index) : index_{index} { *index = MPI_UNDEFINED; }
  ~OutIndex() {
    if (*index_ >= 0) ++*index_;
  }
  operator int*() { return index_; }

 private:
  int* index_;
};

class OutIndices {
 public:
  OutIndices(int* indices, int* count) : indices_{indices}, count_{count} { *count = 0; }
  ~OutIndices() {
    for (int place = 0; place < *count_; ++place) ++indices_[place];
  }
  operator int*() { return indices_; }

 private:
  int* indices_;
  int* count_;
};

// Only mpi_f08 has a variable for the address.
class DetachedBuffer {
 public:
  static DetachedBuffer unreported(void* /*buffer*/) { return DetachedBuffer{nullptr}; }

  explicit DetachedBuffer(void** variable, const Sentinels& known = sentinels)
      : variable_{variable}, automatic_{known.buffer_automatic} {}
  ~DetachedBuffer() {
    if (variable_ != nullptr) *variable_ = address_ == MPI_BUFFER_AUTOMATIC ? automatic_ : address_;
  }
  operator void*() { return &address_; }

 private:
  void** variable_;
  void* automatic_;
  void* address_ = nullptr;
};

}  // namespace tessera::fortran
