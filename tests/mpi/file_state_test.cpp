// Opening files, their hints and sizes, and their errors.
#include <sys/stat.h>

#include "support/files.hpp"

namespace {

bool is_last() { return world.rank == world.size - 1; }

int open_and_close(const std::string& name, int mode, MPI_Info info = MPI_INFO_NULL) {
  MPI_File file = MPI_FILE_NULL;
  const int code = MPI_File_open(MPI_COMM_WORLD, name.c_str(), mode, info, &file);
  return code == MPI_SUCCESS ? MPI_File_close(&file) : code;
}

std::string hint_of(MPI_File file, const char* key) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_File_get_info(file, &info);
  return take_value(info, key);
}

TEST(FileState, OpeningFailsOnAllRanksWithTheCauseAndTheName) {
  const ScratchFile file;
  const std::string missing = file.name + "_missing";
  EXPECT_TRUE(refused(open_and_close(is_last() ? missing : file.name, MPI_MODE_RDONLY), MPI_ERR_NO_SUCH_FILE,
                      missing));
  EXPECT_TRUE(refused(open_and_close(file.name, is_last() ? 0 : MPI_MODE_RDONLY), MPI_ERR_AMODE));
  EXPECT_TRUE(refused(open_and_close(testing::TempDir(), MPI_MODE_RDONLY), MPI_ERR_BAD_FILE, "directory"));
  EXPECT_TRUE(refused(open_and_close(std::string(5000, 'x'), MPI_MODE_RDONLY), MPI_ERR_BAD_FILE, "too long"));
  EXPECT_TRUE(refused(MPI_File_delete(missing.c_str(), MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE, missing));
  if (world.size == 1) return;
  EXPECT_TRUE(
      refused(open_and_close(file.name, is_last() ? MPI_MODE_RDWR : MPI_MODE_RDONLY), MPI_ERR_NOT_SAME));
}

TEST(FileState, OneRanksBadArgumentFailsACollectiveCallOnAll) {
  const ScratchFile file;
  file.return_errors();
  const int count = is_last() ? -1 : 1;
  EXPECT_TRUE(refused(MPI_File_set_size(file, count), MPI_ERR_ARG, "size"));
  EXPECT_TRUE(refused(MPI_File_write_all(file, &count, count, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_COUNT));
  EXPECT_TRUE(
      refused(MPI_File_write_ordered(file, &count, count, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_COUNT));
  EXPECT_TRUE(
      refused(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, is_last() ? "other" : "native", MPI_INFO_NULL),
              MPI_ERR_UNSUPPORTED_DATAREP, "other"));
  MPI_Request request = MPI_REQUEST_NULL;
  const int code = MPI_File_iwrite_at_all(file, count, &count, 1, MPI_INT, &request);
  EXPECT_TRUE(refused(is_last() ? code : MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_ARG, "offset"));
  if (world.size > 1) {
    EXPECT_TRUE(refused(MPI_File_set_size(file, world.rank), MPI_ERR_NOT_SAME, "size"));
  }
  EXPECT_EQ(MPI_File_sync(file), MPI_SUCCESS);
  EXPECT_TRUE(file.contents().empty());
}

TEST(FileState, OnlyOneSplitCollectiveIsOpenAtATime) {
  const ScratchFile file;
  file.return_errors();
  int value = 0;
  EXPECT_TRUE(refused(MPI_File_read_all_end(file, &value, MPI_STATUS_IGNORE), MPI_ERR_IO, "_begin first"));
  MPI_File_write_all_begin(file, &value, 1, MPI_INT);
  EXPECT_TRUE(refused(MPI_File_read_all_begin(file, &value, 1, MPI_INT), MPI_ERR_IO, "write_all_end"));
  EXPECT_TRUE(refused(MPI_File_read_all_end(file, &value, MPI_STATUS_IGNORE), MPI_ERR_IO, "write_all_end"));
  EXPECT_EQ(MPI_File_write_all_end(file, &value, MPI_STATUS_IGNORE), MPI_SUCCESS);
}

std::vector<std::pair<MPI_File, int>> handled;

void note_error(MPI_File* file, int* code, ...) { handled.emplace_back(*file, *code); }
void change_error(MPI_File*, int* code, ...) { *code = MPI_ERR_OTHER; }

TEST(FileState, FilesInheritTheHandlerOfTheNullFileWhichGetsTheErrorsOfTheirRequests) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_File_create_errhandler(note_error, &handler);
  MPI_File_set_errhandler(MPI_FILE_NULL, handler);
  MPI_Errhandler_free(&handler);
  open_and_close("", MPI_MODE_RDONLY);
  MPI_File full = MPI_FILE_NULL;
  MPI_File_open(MPI_COMM_WORLD, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &full);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);

  MPI_Request request = MPI_REQUEST_NULL;
  MPI_File_iwrite(full, &world.rank, 1, MPI_INT, &request);
  EXPECT_TRUE(refused(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE, "/dev/full"));
  MPI_File_call_errhandler(MPI_File_fromint(MPI_File_toint(full)), MPI_ERR_OTHER);
  const decltype(handled) wanted{
      {MPI_FILE_NULL, MPI_ERR_BAD_FILE}, {full, MPI_ERR_NO_SPACE}, {full, MPI_ERR_OTHER}};
  EXPECT_EQ(handled, wanted);
  MPI_File_close(&full);
  EXPECT_TRUE(refused(MPI_File_sync(full), MPI_ERR_FILE));
}

TEST(FileState, ACallReturnsTheCodeThatItsHandlerLeaves) {
  const ScratchFile file;
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_File_create_errhandler(change_error, &handler);
  MPI_File_set_errhandler(file, handler);
  MPI_Errhandler_free(&handler);
  EXPECT_EQ(MPI_File_seek(file, -1, MPI_SEEK_SET), MPI_ERR_OTHER);
}

TEST(FileState, HintsInEffectAreThoseOfTheFirstRankThatMakeSense) {
  const ScratchFile file;
  file.hint("cb_buffer_size", world.rank == 0 ? "5000" : "6000");
  file.hint("cb_buffer_size", "-1");
  file.hint("cb_nodes", "1000");
  file.hint("collective_buffering", "false");
  file.hint("unheard_of", "1");
  EXPECT_EQ(hint_of(file, "cb_buffer_size"), "5000");
  EXPECT_EQ(hint_of(file, "cb_nodes"), std::to_string(world.size));
  EXPECT_EQ(hint_of(file, "romio_cb_write"), "disable");
  EXPECT_EQ(hint_of(file, "unheard_of"), "");
  EXPECT_EQ(hint_of(file, "filename"), file.name);
}

TEST(FileState, ANewFileGetsThePermissionsAskedForAndCanBeDeletedOnClosing) {
  const std::string name = scratch_name();
  open_and_close(name, MPI_MODE_CREATE | MPI_MODE_WRONLY, OwnedInfo{"file_perm", "0600"});
  struct stat status {};
  EXPECT_TRUE(stat(name.c_str(), &status) == 0 && (status.st_mode & 0777) == 0600);
  EXPECT_EQ(open_and_close(name, MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE), MPI_SUCCESS);
  EXPECT_NE(stat(name.c_str(), &status), 0);
}

TEST(FileState, PreallocatingKeepsTheDataAndNeverShortens) {
  const ScratchFile file;
  MPI_File_write_at_all(file, 0, Ints{1, 2}.data(), 2, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_preallocate(file, 12);
  MPI_File_preallocate(file, 4);
  EXPECT_TRUE(same(file.contents(), {1, 2, 0}));
}

TEST(FileState, TheViewComesBackInNewTypesThatDecodeAsTheOldOnes) {
  const ScratchFile file;
  file.view(24, MPI_INT, spaced_ints(20), "external32");
  MPI_Offset start = 0;
  MPI_Datatype etype = MPI_DATATYPE_NULL;
  MPI_Datatype filetype = MPI_DATATYPE_NULL;
  char datarep[MPI_MAX_DATAREP_STRING];
  MPI_File_get_view(file, &start, &etype, &filetype, datarep);
  EXPECT_TRUE(start == 24 && etype == MPI_INT && datarep == std::string{"external32"});
  int counts[3];
  int combiner = 0;
  MPI_Type_get_envelope(filetype, &counts[0], &counts[1], &counts[2], &combiner);
  MPI_Aint extent = 0;
  MPI_File_get_type_extent(file, filetype, &extent);
  EXPECT_TRUE(combiner == MPI_COMBINER_RESIZED && extent == 20);
  MPI_Type_free(&filetype);
}

TEST(FileState, ASessionsFileOutlivesItsCommunicator) {
  MPI_Session session = MPI_SESSION_NULL;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Comm comm = MPI_COMM_NULL;
  open_session_world(session, &comm);
  {
    const ScratchFile file{MPI_MODE_RDWR, comm};
    MPI_Comm_free(&comm);
    MPI_File_write_ordered(file, &world.rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    Ints ranks = blank(world.size);
    MPI_File_read_all(file, ranks.data(), world.size, MPI_INT, MPI_STATUS_IGNORE);
    EXPECT_TRUE(same(ranks, world_ranks(0, 1)));
  }
  MPI_Session_finalize(&session);
}

}  // namespace
