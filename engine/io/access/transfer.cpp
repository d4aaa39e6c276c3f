#include "engine/io/access/transfer.hpp"

#include <algorithm>

#include "core/sync/lock.hpp"
#include "engine/io/system/run_writer.hpp"

namespace tessera::io {
namespace {

// Data that is scattered in memory, or is converted, passes through a buffer of at most this size.
constexpr Count stage_size = 1 << 20;

// Works without the library's lock.
class Mover {
 public:
  Mover(const SystemFile& system, const Hints& hints, Transfer& transfer)
      : system_{system}, hints_{hints}, view_{*transfer.view}, transfer_{transfer} {}

  Count move_all(bool is_atomic) {
    const Range all = transfer_.positions;
    if (all.empty()) return 0;
    std::optional<SystemFile::Lock> lock;
    if (is_atomic)
      lock.emplace(system_, view_.ascends(all) ? view_.offsets_of(all) : whole_file, transfer_.direction);
    std::byte* in_place = transfer_.stream.in_place();
    if (in_place != nullptr) return transfer_.is_read() ? read(all, in_place) : write(all, in_place);

    const auto stage = std::make_unique_for_overwrite<std::byte[]>(std::min(all.length(), stage_size));
    Count position = all.start;
    while (position < all.end) {
      const Range piece{position, position + std::min(all.end - position, stage_size)};
      const Count moved = move_through(stage.get(), piece);
      position += moved;
      if (moved < piece.length()) break;
    }
    transfer_.stream.finish();
    return position - all.start;
  }

 private:
  Count move_through(std::byte* stage, Range positions) {
    if (!transfer_.is_read()) {
      transfer_.stream.take(bytes_at(stage, positions.length()));
      return write(positions, stage);
    }
    const Count got = read(positions, stage);
    transfer_.stream.put(bytes_at(stage, got));
    return got;
  }

  Count write(Range positions, std::byte* data) const {
    RunWriter writer{system_};
    for_each_run(view_.over(), positions.start, positions.length(),
                 [&](const std::byte* place, Count length) {
                   writer.write(offset_at(place), bytes_at(data, length));
                   data += length;
                 });
    writer.flush();
    return positions.length();
  }

  Count read(Range positions, std::byte* data) {
    if (view_.is_contiguous()) return read_runs(positions, data);
    const bool may_sieve = hints_.sieve_reads != Choice::disable && view_.ascends(positions);
    Count done = 0;
    while (done < positions.length()) {
      const Count start = positions.start + done;
      Range piece{start, start + std::min(positions.end - start, hints_.sieve_size)};
      // Where the whole piece is too sparse, so are most of its parts: this spares a search for each run.
      const bool sieves = may_sieve && is_worth_sieving(piece);
      if (sieves) piece.end = view_.position_at(view_.offset_of(start) + hints_.sieve_size, piece);
      const Count got = sieves ? read_with_holes(piece, data + done) : read_runs(piece, data + done);
      done += got;
      if (got < piece.length()) break;
    }
    return done;
  }

  bool is_worth_sieving(Range positions) const {
    const Count calls_saved = view_.runs_in(positions) - 1;
    return hints_.sieve_reads == Choice::enable ||
           view_.offsets_of(positions).length() / bytes_per_read_call < calls_saved;
  }

  Count read_runs(Range positions, std::byte* data) const {
    Count done = 0;
    bool ended = false;
    for_each_run(view_.over(), positions.start, positions.length(),
                 [&](const std::byte* place, Count length) {
                   if (ended) return;
                   const Count got = system_.read(offset_at(place), bytes_at(data + done, length));
                   done += got;
                   ended = got < length;
                 });
    return done;
  }

  Count read_with_holes(Range positions, std::byte* data) {
    if (!sieve_) sieve_ = std::make_unique_for_overwrite<std::byte[]>(hints_.sieve_size);
    const Range offsets = view_.offsets_of(positions);
    const Count got = system_.read(offsets.start, bytes_at(sieve_.get(), offsets.length()));
    if (got < offsets.length()) positions.end = view_.position_at(offsets.start + got, positions);
    pack(view_.over(sieve_.get(), offsets.start), positions.start, bytes_at(data, positions.length()));
    return positions.length();
  }

  const SystemFile& system_;
  const Hints hints_;
  const View& view_;
  Transfer& transfer_;
  std::unique_ptr<std::byte[]> sieve_;
};

}  // namespace

std::function<Count()> mover_for(const File& file, Transfer& transfer) {
  return [&system = file.system, hints = file.hints, is_atomic = file.is_atomic, &transfer] {
    return Mover{system, hints, transfer}.move_all(is_atomic);
  };
}

Count transfer_alone(const File& file, Transfer& transfer) {
  Mover mover{file.system, file.hints, transfer};
  const bool is_atomic = file.is_atomic;
  const Unlocked unlocked;
  return mover.move_all(is_atomic);
}

}  // namespace tessera::io
