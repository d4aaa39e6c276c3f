#pragma once

#include <unistd.h>

#include <tessera/linux.hpp>

#include "support/support.hpp"

// A name in the temporary folder that all ranks share, and that no other job has.
inline std::string scratch_name(MPI_Comm comm = MPI_COMM_WORLD) {
  int process = tessera::plugin::thread_id();
  MPI_Bcast(&process, 1, MPI_INT, 0, comm);
  return testing::TempDir() + "tessera_io_" + std::to_string(process);
}

// A new file, which is deleted at the end. Its errors are fatal until `return_errors`.
class ScratchFile {
 public:
  explicit ScratchFile(int mode = MPI_MODE_RDWR, MPI_Comm comm = MPI_COMM_WORLD)
      : name{scratch_name(comm)}, comm_{comm} {
    mode |= MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE;
    EXPECT_EQ(MPI_File_open(comm, name.c_str(), mode, MPI_INFO_NULL, &handle_), MPI_SUCCESS);
    MPI_File_set_errhandler(handle_, MPI_ERRORS_ARE_FATAL);
  }
  ~ScratchFile() { EXPECT_EQ(MPI_File_close(&handle_), MPI_SUCCESS); }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;

  operator MPI_File() const { return handle_; }
  void return_errors() const { MPI_File_set_errhandler(handle_, MPI_ERRORS_RETURN); }
  void hint(const char* key, const char* value) const { MPI_File_set_info(handle_, OwnedInfo{key, value}); }

  // Frees the filetype.
  void view(MPI_Offset start, MPI_Datatype etype, MPI_Datatype filetype,
            const char* datarep = "native") const {
    MPI_Type_commit(&filetype);
    MPI_File_set_view(handle_, start, etype, filetype, datarep, MPI_INFO_NULL);
    MPI_Type_free(&filetype);
  }

  // What the file holds once all ranks have come here, read without MPI.
  template <class T = int>
  std::vector<T> contents() const {
    MPI_Barrier(comm_);
    std::vector<T> values;
    FILE* plain = fopen(name.c_str(), "rb");
    for (T value; fread(&value, sizeof value, 1, plain) == 1;) values.push_back(value);
    fclose(plain);
    MPI_Barrier(comm_);
    return values;
  }

  const std::string name;

 private:
  MPI_Comm comm_;
  MPI_File handle_ = MPI_FILE_NULL;
};

// An int in every `period` bytes.
inline MPI_Datatype spaced_ints(MPI_Aint period) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(MPI_INT, 0, period, &type);
  return type;
}
