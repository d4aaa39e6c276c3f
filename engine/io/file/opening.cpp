#include "engine/io/file/opening.hpp"

#include <fcntl.h>

#include <bit>
#include <climits>

#include "engine/agreement/creation.hpp"
#include "engine/collective/error_allreduce.hpp"
#include "engine/comm/duplicate.hpp"

namespace tessera::io {
namespace {

void check_mode(int mode) {
  constexpr int directions = MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR;
  constexpr int options = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE | MPI_MODE_UNIQUE_OPEN |
                          MPI_MODE_SEQUENTIAL | MPI_MODE_APPEND;
  if ((mode & ~(directions | options)) != 0)
    fail(MPI_ERR_AMODE, "amode is {}, which has unknown flags", mode);
  if (!std::has_single_bit(static_cast<unsigned>(mode & directions)))
    fail(MPI_ERR_AMODE, "amode must have exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR");
  if ((mode & MPI_MODE_RDONLY) != 0 && (mode & (MPI_MODE_CREATE | MPI_MODE_EXCL)) != 0)
    fail(MPI_ERR_AMODE,
         "amode has MPI_MODE_RDONLY, which goes with neither MPI_MODE_CREATE nor MPI_MODE_EXCL");
  if ((mode & MPI_MODE_RDWR) != 0 && (mode & MPI_MODE_SEQUENTIAL) != 0)
    fail(MPI_ERR_AMODE, "amode has MPI_MODE_SEQUENTIAL, which does not go with MPI_MODE_RDWR");
}

std::string absolute(const std::string& path) {
  char folder[PATH_MAX];
  if (path.starts_with('/') || getcwd(folder, sizeof folder) == nullptr) return path;
  return fmt::format("{}/{}", folder, path);
}

void describe(File& file, const Opening& opening) {
  check_mode(opening.mode);
  file.name = opening.name;
  file.mode = opening.mode;
  file.absolute_path = absolute(path_of(file.name));
  file.communicator().name = fmt::format("file \"{}\"", file.name);
  file.view = std::make_shared<const View>(0, byte_type(), byte_type(), representation_named("native"));
  file.hints = file.default_hints();
  add_memory_assertion(file.communicator(), opening.hints);
  if (file.has_mode(MPI_MODE_CREATE)) file.hints.permissions = permissions_in(opening.hints);
}

// Only rank 0 creates the file. A host that does not share its folder then fails, rather than getting a file
// of its own with some of the data.
void open_on_this_rank(File& file, const KeyValues& hints) {
  int flags = file.has_mode(MPI_MODE_RDONLY) ? O_RDONLY : file.has_mode(MPI_MODE_WRONLY) ? O_WRONLY : O_RDWR;
  if (file.communicator().rank == 0 && file.has_mode(MPI_MODE_CREATE))
    flags |= O_CREAT | (file.has_mode(MPI_MODE_EXCL) ? O_EXCL : 0);
  const OpenOptions options{
      .flags = flags,
      .permissions = file.hints.permissions >= 0 ? file.hints.permissions : 0666,
      // A file may be open elsewhere, even in another job, unless the user says that it is not.
      .is_private =
          file.has_mode(MPI_MODE_UNIQUE_OPEN) && (file.is_on_one_host() || file.has_mode(MPI_MODE_RDONLY)),
      .existence = file.communicator().rank == 0 ? fs::Existence::unknown : fs::Existence::known,
      .hints = &hints};
  fs::open();
  const Unlocked unlocked;
  file.system.open(path_of(file.name), options);
  if (file.has_mode(MPI_MODE_APPEND)) file.pointer = file.system.size();
}

// The descriptor is closed even if the sync fails.
Failure sync_and_close(File& file) {
  const bool syncs = file.hints.syncs_on_close && !file.has_mode(MPI_MODE_DELETE_ON_CLOSE);
  const Unlocked unlocked;
  const Failure unsynced = syncs ? failure_of([&] { file.system.sync_changes(); }) : Failure{};
  const Failure unclosed = failure_of([&] { file.system.close(); });
  return unsynced ? unsynced : unclosed;
}

void open_together(File& file, const std::function<Opening()>& arguments) {
  Communicator& own = file.communicator();
  Opening opening{};
  const Failure bad_arguments = failure_of([&] { describe(file, opening = arguments()); });
  if (!were_same(agree(own, bad_arguments, to_compare(file.mode))))
    fail(MPI_ERR_NOT_SAME, "amode is {} here, but not on all ranks that open \"{}\"", file.mode, file.name);

  const auto open_if = [&](bool due) {
    return due ? failure_of([&] { open_on_this_rank(file, opening.hints); }) : Failure{};
  };
  agree(own, open_if(own.rank == 0));
  file.hints.follow_stripes(file.system.stripe_size(), file.system.stripe_count());
  file.hints.take(opening.hints, own.size);
  take_from_first_rank(own, file.hints);
  const Failure failure = open_if(own.rank != 0);
  const Figures greatest = agree(own, failure, {file.pointer, file.host_count()});
  file.pointer = greatest[0];
  file.set_host_count(greatest[1]);
  file.shared_pointer.create(own,
                             {.data = file.system,
                              .data_path = file.absolute_path,
                              .allowed = file.has_mode(MPI_MODE_RDONLY) ? Direction::read : Direction::write,
                              .is_on_one_host = file.is_on_one_host(),
                              .will_be_used = file.has_mode(MPI_MODE_SEQUENTIAL),
                              .start = file.pointer});
}

}  // namespace

Ref<File> open_file(Communicator& communicator, const std::function<Opening()>& arguments) {
  Ref<File> file = make<File>(duplicate_for_library(communicator));
  const Creation creation{.parent = &communicator, .is_all_or_none = true};
  creation.run(file->communicator(), [&] { open_together(*file, arguments); });
  return file;
}

void agree_to_close(File& file) {
  file.refuse_if_split_is_open();
  const plugin::Turn turn = await_turn(file);
  const Failure failure = failure_of([&] { agree(file.communicator(), {}); });
  // After a death each survivor still syncs and closes its own part, and then reports it.
  if (failure && !file.communicator().has_failure) throw Error{*failure};
}

void close_file(File& file) {
  Communicator& own = file.communicator();
  own.stands_for = MPI_FILE_NULL;
  file.shared_pointer.destroy(own);
  Failure failure = sync_and_close(file);
  failure = failure_of([&] { agree(own, failure); });
  if (file.has_mode(MPI_MODE_DELETE_ON_CLOSE)) {
    const Failure undeleted = failure_of([&] {
      const Unlocked unlocked;
      if (own.rank == 0 || own.has_failure) delete_file(file.absolute_path);
    });
    // Several communicators may have the file open, and each deletes it.
    if (!failure && undeleted && undeleted->error_class() != MPI_ERR_NO_SUCH_FILE) failure = undeleted;
    failure = failure_of([&] { agree(own, failure); });
  }
  if (failure) throw CommunicatorError{own, failure->error_class(), failure->what()};
}

}  // namespace tessera::io
