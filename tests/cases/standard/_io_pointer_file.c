/* Across hosts, only an independent use of the shared pointer makes a file, and the next collective use or
 * the closing deletes it. The pointer keeps its value through all of that. */
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>

#include "../expect.h"

static int rank, size;

static void expect_pointer_files(size_t count) {
  glob_t found = {0};
  MPI_Barrier(MPI_COMM_WORLD);
  glob("*/.tessera-pointer-*", 0, NULL, &found);
  EXPECT_EQ(found.gl_pathc, count);
  globfree(&found);
  MPI_Barrier(MPI_COMM_WORLD);
}

static void expect_position(MPI_File file, MPI_Offset wanted) {
  MPI_Offset position = -1;
  MPI_File_get_position_shared(file, &position);
  EXPECT_EQ(position, wanted);
  MPI_Barrier(MPI_COMM_WORLD);
}

static MPI_File open_for_ints(int mode) {
  MPI_File file;
  MPI_File_open(MPI_COMM_WORLD, "files/data", mode, MPI_INFO_NULL, &file);
  MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  return file;
}

/* Each rank has the folder "rankN", with a link to the data and a copy of it. */
static void separate_folders_give_an_error_and_keep_no_file(const char* name, int mode) {
  char path[64];
  MPI_File file;
  int value = -1;
  snprintf(path, sizeof path, "rank%d/%s", rank, name);
  MPI_File_open(MPI_COMM_WORLD, path, mode, MPI_INFO_NULL, &file);
  MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
  EXPECT(MPI_File_read_shared(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE) != MPI_SUCCESS);
  EXPECT_EQ(MPI_File_read_ordered(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_SUCCESS);
  EXPECT(strcmp(name, "copy") == 0 || value == rank);
  MPI_File_close(&file);
  expect_pointer_files(0);
}

static void a_replaced_folder_gives_an_error(void) {
  MPI_File file = open_for_ints(MPI_MODE_RDWR);
  MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
  EXPECT(rank != 0 || (rename("files", "old_files") == 0 && mkdir("files", 0777) == 0));
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT(MPI_File_write_shared(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE) != MPI_SUCCESS);
  MPI_File_close(&file);
}

int main(int argc, char** argv) {
  const struct timespec long_ago[2] = {{1, 0}, {1, 0}};
  struct stat folder;
  int value = -1;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  EXPECT(utimensat(AT_FDCWD, "files", long_ago, 0) == 0);

  MPI_File file = open_for_ints(MPI_MODE_RDWR);
  MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_seek_shared(file, 2, MPI_SEEK_CUR);
  MPI_File reader = open_for_ints(MPI_MODE_RDONLY);
  MPI_File_read_ordered(reader, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
  EXPECT_EQ(value, rank);
  EXPECT(stat("files", &folder) == 0 && folder.st_mtime == 1);
  expect_pointer_files(0);

  if (rank == 1) MPI_File_write_shared(file, &size, 1, MPI_INT, MPI_STATUS_IGNORE);
  expect_pointer_files(1);
  MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
  expect_pointer_files(0);
  expect_position(file, 2 * size + 3);
  MPI_File_close(&file);

  MPI_File_seek_shared(reader, size + 2, MPI_SEEK_SET);
  if (rank == 0) MPI_File_read_shared(reader, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
  EXPECT(rank != 0 || value == size);
  expect_pointer_files(1);
  expect_position(reader, size + 3);
  MPI_File_close(&reader);
  expect_pointer_files(0);

  separate_folders_give_an_error_and_keep_no_file("link", MPI_MODE_RDWR);
  separate_folders_give_an_error_and_keep_no_file("copy", MPI_MODE_RDONLY);
  a_replaced_folder_gives_an_error();
  return MPI_Finalize();
}
