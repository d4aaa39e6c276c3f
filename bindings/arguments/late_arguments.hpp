// The buffers of collectives as the user gave them. They are checked only on the ranks where they are
// significant.
#pragma once

#include <vector>

#include "bindings/arguments/data_arguments.hpp"

namespace tessera {

template <class T>
struct Named {
  const char* name;
  T value;
};

struct LateBuffer {
  const char* name;
  const void* address;
  const Named<Count>& count;
  const Named<MPI_Datatype>& type;

  bool is_in_place() const { return address == MPI_IN_PLACE; }

  Buffer checked() const {
    return checked_buffer(name, address, checked_count(count.name, count.value),
                          checked_datatype_of(type.name, type.value, count.value));
  }

  // For the bytes that hooks are told of.
  Count bytes_if_valid() const;
};

// An array of either width.
class LateNumbers {
 public:
  LateNumbers(const char* name, const int* numbers) : name_{name}, narrow_{numbers} {}
  LateNumbers(const char* name, const Count* numbers) : name_{name}, wide_{numbers} {}

  Count operator[](int index) const;
  Count count_at(int index) const;  // Not negative.
  Count sum(int length) const;

 private:
  const char* name_;
  const int* narrow_ = nullptr;
  const Count* wide_ = nullptr;
};

// The v forms have one type and count displacements in its extents; the w forms have many, and count bytes.
class LateBlocks {
 public:
  LateBlocks(const char* name, const void* address, const LateNumbers& counts,
             const LateNumbers& displacements, const Named<MPI_Datatype>& type)
      : name_{name},
        address_{address},
        counts_{counts},
        displacements_{displacements},
        types_{type.name, &type.value},
        one_type_{true} {}
  LateBlocks(const char* name, const void* address, const LateNumbers& counts,
             const LateNumbers& displacements, const Named<const MPI_Datatype*>& types)
      : name_{name},
        address_{address},
        counts_{counts},
        displacements_{displacements},
        types_{types},
        one_type_{false} {}

  bool is_in_place() const { return address_ == MPI_IN_PLACE; }
  std::vector<tessera_buffer> checked(int blocks) const;
  Count bytes_if_valid(int blocks) const;

 private:
  const char* name_;
  const void* address_;
  LateNumbers counts_;
  LateNumbers displacements_;
  Named<const MPI_Datatype*> types_;
  bool one_type_;
};

}  // namespace tessera
