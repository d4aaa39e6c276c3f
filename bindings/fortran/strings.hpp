// Fortran's strings have a length and are padded with blanks, where C's have a terminator.
#pragma once

#include <mpi.h>

#include <string>
#include <vector>

namespace tessera::fortran {

// Drops trailing blanks, and leading ones unless they count, as they do in the name of an object.
class InString {
 public:
  enum Leading { drop_leading_blanks, keep_leading_blanks };

  InString(const char* text, std::size_t length, Leading leading = drop_leading_blanks);
  ~InString();
  operator const char*() const { return text_.c_str(); }

 private:
  std::string text_;
};

// Leaves the variable alone if the call writes nothing.
class OutString {
 public:
  static constexpr int longest = 8192;  // No MPI has a longer MPI_MAX_ limit.
  static int limit(int length) { return length < longest ? length : longest; }

  OutString(char* variable, std::size_t length);
  ~OutString();
  operator char*() { return text_.data(); }

 private:
  char* variable_;
  std::size_t length_;
  std::string text_;
};

// The room for an OutString, and afterwards the room that it needed. C counts the terminator in both.
class StringRoom {
 public:
  explicit StringRoom(int* variable)
      : variable_{variable}, before_{*variable > 0 ? OutString::limit(*variable) + 1 : *variable} {}
  ~StringRoom() {
    if (room_ != before_) *variable_ = room_ - 1;
  }
  operator int*() { return &room_; }

 private:
  int* variable_;
  int before_;
  int room_ = before_;
};

// An array of strings as C's null-terminated list.
class StringList {
 public:
  StringList(const char* texts, std::size_t length, int count, std::size_t stride = 1);
  char** get() { return pointers_.data(); }

 private:
  std::vector<char> characters_;
  std::vector<char*> pointers_;
};

// The arguments of spawned commands: a matrix with a row for each, which ends at its first blank string.
class StringLists {
 public:
  StringLists(const char* texts, std::size_t length, int rows);
  char** first() { return pointers_.empty() ? MPI_ARGV_NULL : pointers_.front(); }
  char*** all() { return pointers_.empty() ? MPI_ARGVS_NULL : pointers_.data(); }

 private:
  std::vector<StringList> lists_;
  std::vector<char**> pointers_;
};

}  // namespace tessera::fortran
