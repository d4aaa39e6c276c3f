#include "engine/io/file/management.hpp"

#include "core/base/hash.hpp"
#include "engine/collective/error_allreduce.hpp"
#include "engine/io/system/lock_reach.hpp"

namespace tessera::io {
namespace {

// A blocking collective call, whose constructor returns once all ranks have entered it with valid and equal
// arguments.
class CollectiveCall {
 public:
  explicit CollectiveCall(File& file, const Figures& arguments = to_compare(0), const char* their_names = "")
      : file_{file}, turn_{await_turn(file)} {
    if (!were_same(agree(file.communicator(), {}, arguments)))
      fail(MPI_ERR_NOT_SAME, "the ranks that have \"{}\" open differ in {}", file.name, their_names);
  }

  // Rank 0 calls the function, and all ranks throw if it does.
  template <class Function>
  void on_first_rank(Function function) const {
    Communicator& communicator = file_->communicator();
    agree(communicator, communicator.rank == 0 ? failure_of(function) : Failure{});
  }

 private:
  Ref<File> file_;
  plugin::Turn turn_;
};

void adopt_hints(File& file, const KeyValues& hints) {
  file.hints.take(hints, file.communicator().size);
  add_memory_assertion(file.communicator(), hints);
  take_from_first_rank(file.communicator(), file.hints);
}

void check_displacement(const File& file, Count displacement) {
  const bool is_current = displacement == MPI_DISPLACEMENT_CURRENT;
  if (file.has_mode(MPI_MODE_SEQUENTIAL) && !is_current)
    fail(MPI_ERR_ARG, "disp is {}, but MPI_MODE_SEQUENTIAL needs MPI_DISPLACEMENT_CURRENT", displacement);
  if (!file.has_mode(MPI_MODE_SEQUENTIAL) && displacement < 0) {
    fail(MPI_ERR_ARG, "disp is {}, but must not be negative{}", displacement,
         is_current ? "; MPI_DISPLACEMENT_CURRENT is only for MPI_MODE_SEQUENTIAL" : "");
  }
}

void change_size(File& file, Count size, void (SystemFile::*change)(Count) const) {
  file.refuse_if_sequential();
  file.require_access(Direction::write);
  CollectiveCall{file, to_compare(size), "size"}.on_first_rank([&] {
    const Unlocked unlocked;
    (file.system.*change)(size);
  });
}

void check_whence(int whence) {
  if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR && whence != MPI_SEEK_END)
    fail(MPI_ERR_ARG, "whence is {}, but must be MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END", whence);
}

Count sought(const File& file, Count current, Count offset, int whence) {
  const Count end = whence == MPI_SEEK_END ? size_of(file) : 0;
  const Count from = whence == MPI_SEEK_CUR   ? current
                     : whence == MPI_SEEK_END ? file.view->etypes_within(end)
                                              : 0;
  Count position = 0;
  if (__builtin_add_overflow(from, offset, &position) || position < 0)
    fail(MPI_ERR_ARG, "offset is {}, which leads from position {} out of \"{}\"", offset, from, file.name);
  return position;
}

}  // namespace

void set_view(File& file, Count displacement, const Datatype& etype, const Datatype& filetype,
              std::string_view representation, const KeyValues& hints) {
  file.refuse_if_split_is_open();
  check_displacement(file, displacement);
  const bool from_current = displacement == MPI_DISPLACEMENT_CURRENT;
  auto view = std::make_shared<View>(from_current ? 0 : displacement, etype, filetype,
                                     representation_named(representation));
  if (!view->filetype_ascends() && !file.has_mode(MPI_MODE_RDONLY)) {
    fail(MPI_ERR_IO, "the parts of filetype overlap, which only a file opened with MPI_MODE_RDONLY allows");
  }

  const CollectiveCall call{file,
                            to_compare(view->etype_size(), static_cast<Count>(stable_hash(representation))),
                            "datarep or the size of etype"};
  if (from_current) {
    const Count position = file.shared_pointer.change_together(file.communicator(), std::identity{});
    agree(file.communicator(), failure_of([&] { view->move_to(file.view->offset_of_etype(position)); }));
  }
  file.shared_pointer.change_together(file.communicator(), [](Count) { return 0; });
  adopt_hints(file, hints);
  file.view = std::move(view);
  file.pointer = 0;
}

void set_hints(File& file, const KeyValues& hints) {
  const CollectiveCall call{file};
  adopt_hints(file, hints);
}

void set_atomicity(File& file, bool atomic) {
  const CollectiveCall call{file, to_compare(atomic ? 1 : 0), "flag"};
  // Atomic mode orders only the accesses through this handle, so it asks nothing of one that cannot write.
  const bool needs_locks = atomic && !file.is_atomic && !file.has_mode(MPI_MODE_RDONLY);
  if (needs_locks && !file.is_on_one_host() && !locks_reach_all_ranks(file.communicator(), file.system))
    fail(MPI_ERR_UNSUPPORTED_OPERATION, "\"{}\" cannot be in atomic mode: {}", file.name,
         why_locks_fall_short);
  file.is_atomic = atomic;
}

void set_size(File& file, Count size) { change_size(file, size, &SystemFile::resize); }

void preallocate(File& file, Count size) { change_size(file, size, &SystemFile::preallocate); }

// The opening allreduce makes sure that all have written, so that the flushes of a host's ranks can be
// merged.
void sync(File& file) {
  file.refuse_if_split_is_open();
  const CollectiveCall call{file};
  agree(file.communicator(), failure_of([&] {
          const Unlocked unlocked;
          if (!file.has_mode(MPI_MODE_RDONLY)) file.system.sync();
        }));
}

void seek_shared(File& file, Count offset, int whence) {
  file.refuse_if_sequential();
  check_whence(whence);
  const CollectiveCall call{file, to_compare(offset, whence), "offset or whence"};
  file.shared_pointer.change_together(file.communicator(),
                                      [&](Count current) { return sought(file, current, offset, whence); });
}

void seek(File& file, Count offset, int whence) {
  file.refuse_if_sequential();
  check_whence(whence);
  file.pointer = sought(file, file.pointer, offset, whence);
}

// By the standard this counts as reading the whole file, so in atomic mode it must not see half a write.
Count size_of(const File& file) {
  await_background(file);
  const bool is_atomic = file.is_atomic;
  const Direction allowed = file.has_mode(MPI_MODE_WRONLY) ? Direction::write : Direction::read;
  const Unlocked unlocked;
  std::optional<SystemFile::Lock> lock;
  if (is_atomic) lock.emplace(file.system, whole_file, allowed);
  return file.system.size();
}

}  // namespace tessera::io
