#include <algorithm>
#include <vector>

#include "engine/messaging/progress.hpp"
#include "engine/p2p/partitioned.hpp"
#include "engine/p2p/partitioned_protocol.hpp"

namespace tessera::partitioned {
namespace {

// Receives an Introduction or a Run into memory that the request owns, since it may outlive its caller.
template <class Control>
Ref<Request> expect_control(const Selector& from) {
  const Control blank{};
  Ref<Request> receive = make_request(from.communicator);
  receive->use_buffer(Buffer::of_bytes(&blank, sizeof blank));
  receive->copy_buffer();
  start_receive(*receive, from);
  return receive;
}

template <class Control>
Control control_in(const Request& receive) {
  Control control{};
  std::memcpy(&control, receive.buffer.data(), sizeof control);
  return control;
}

class Receiver final : public Activity {
 public:
  Receiver(const Buffer& whole, int partitions, const Selector& from)
      : whole_{whole},
        partitions_{partitions},
        partition_bytes_{partitions > 0 ? whole.bytes() / partitions : 0},
        from_{from},
        control_{expect_control<Introduction>(
            {from.communicator, from.rank, from.tag, Traffic::partition_match})} {}

  bool is_persistent() const override { return true; }

  void start(Request& request) override {
    arrived_bytes_.assign(partitions_, 0);
    is_announced_.clear();
    announced_ = 0;
    error_ = MPI_SUCCESS;
    drive(request);
  }

  Step advance(Request& request) override {
    if (from_.rank == MPI_PROC_NULL) {
      request.outcome = from_null_process;
      return Step::done;
    }
    if (!is_introduced_) {
      if (!control_->is_complete()) return Step::waiting;
      if (control_->outcome.error != MPI_SUCCESS)
        fail(control_->outcome.error, "the partitioned send's first message could not be received");
      sender_ = control_in<Introduction>(*std::exchange(control_, nullptr));
      is_introduced_ = true;
    }
    const bool posted = post_announced_runs();
    const bool stored =
        std::erase_if(pieces_, [&](const Piece& piece) { return store_if_complete(piece); }) > 0;
    if (announced_ < sender_.partitions || !pieces_.empty())
      return posted || stored ? Step::advanced : Step::waiting;

    request.sent_bytes = sender_.partitions * sender_.partition_bytes;
    if (error_ != MPI_SUCCESS) fail(error_, "a partition was lost");
    request.outcome = {from_.rank, from_.tag, std::min(request.sent_bytes, whole_.bytes()),
                       request.sent_bytes > whole_.bytes() ? MPI_ERR_TRUNCATE : MPI_SUCCESS};
    return Step::done;
  }

  void check(int partition) const { check_partition(partition, partitions_); }

  // An empty partition has arrived once the sender's partitions at the same fraction of the message have.
  bool is_filled(int partition) const {
    if (partition_bytes_ > 0) return arrived_bytes_[partition] == partition_bytes_;
    const Count theirs = std::ssize(is_announced_);
    const auto first = is_announced_.begin() + partition * theirs / partitions_;
    const auto last = is_announced_.begin() + ((partition + 1) * theirs + partitions_ - 1) / partitions_;
    return theirs > 0 && std::find(first, last, false) == last;
  }

  std::string describe(const Request& request) const override {
    return fmt::format("from rank {} with tag {} {}, partitioned\n{}", from_.rank, to_int(from_.tag),
                       Activity::describe(request),
                       is_introduced_ ? fmt::format("{} of the sender's {} partitions have come",
                                                    partitions_come(), sender_.partitions)
                                      : "no MPI_Psend_init has matched it; other kinds of send never do");
  }

 private:
  // One of the sender's runs, as far as it fits the buffer.
  struct Piece {
    Count offset;
    Count bytes;
    std::unique_ptr<std::byte[]> staging{};  // Used if the run begins or ends inside an item with gaps.
    Ref<Request> receive{};
  };

  Count partitions_come() const {
    return announced_ - (sender_.has_tag_for_each_partition() ? std::ssize(pieces_) : 0);
  }

  Selector data_selector(int partition = 0) const {
    const Tag tag{to_int(sender_.data_tag) + (sender_.has_tag_for_each_partition() ? partition : 0)};
    return {from_.communicator, from_.rank, tag, Traffic::partition_data};
  }

  bool post_announced_runs() {
    const int before = announced_;
    while (announced_ < sender_.partitions && sender_.has_tag_for_each_partition()) post({announced_, 1});
    while (announced_ < sender_.partitions) {
      if (!control_) control_ = expect_control<Run>(data_selector());
      if (!control_->is_complete()) break;
      const Ref<Request> receive = std::exchange(control_, nullptr);
      if (receive->outcome.error == MPI_SUCCESS) {
        post(control_in<Run>(*receive));
      } else {  // No more runs will come, but earlier ones may still be filling the buffer.
        error_ = receive->outcome.error;
        announced_ = sender_.partitions;
      }
    }
    return announced_ != before;
  }

  void post(Run run) {
    const Count offset = std::min(run.first * sender_.partition_bytes, whole_.bytes());
    Piece piece{offset, std::min(run.length * sender_.partition_bytes, whole_.bytes() - offset)};
    piece.receive = start_receive(place_for(piece), data_selector(run.first));
    pieces_.push_back(std::move(piece));
    announced_ += run.length;
    if (partition_bytes_ > 0) return;
    is_announced_.resize(sender_.partitions);
    std::fill_n(is_announced_.begin() + run.first, run.length, true);
  }

  Buffer place_for(Piece& piece) const {
    if (whole_.is_contiguous() || piece.bytes == 0)
      return Buffer::of_bytes(displaced(whole_.data(), piece.offset), piece.bytes);
    const Count item = whole_.type->size;
    if (piece.offset % item == 0 && piece.bytes % item == 0)
      return items_of(whole_, piece.offset / item, piece.bytes / item);
    piece.staging = std::make_unique_for_overwrite<std::byte[]>(piece.bytes);
    return Buffer::of_bytes(piece.staging.get(), piece.bytes);
  }

  bool store_if_complete(const Piece& piece) {
    if (!piece.receive->is_complete()) return false;
    // A buffer that is too short is reported for the whole message.
    if (const int error = piece.receive->outcome.error; error != MPI_SUCCESS && error != MPI_ERR_TRUNCATE) {
      error_ = error;
      return true;
    }
    if (piece.staging)
      unpack(whole_, piece.offset, {piece.staging.get(), static_cast<std::size_t>(piece.bytes)});
    const Count end = piece.offset + piece.bytes;
    for (Count offset = piece.offset; offset < end;) {
      const Count partition = offset / partition_bytes_;
      const Count next = std::min(end, (partition + 1) * partition_bytes_);
      arrived_bytes_[partition] += next - offset;
      offset = next;
    }
    return true;
  }

  Buffer whole_;
  int partitions_;
  Count partition_bytes_;
  Selector from_;

  Ref<Request> control_;  // The receive of the Introduction, and afterwards of the next Run.
  bool is_introduced_ = false;
  Introduction sender_{};

  int announced_ = 0;               // How many of the sender's partitions this round has announced.
  std::vector<bool> is_announced_;  // Which of them; kept only if the buffer is empty.
  std::vector<Piece> pieces_;
  std::vector<Count> arrived_bytes_;
  int error_ = MPI_SUCCESS;
};

}  // namespace

Ref<Request> prepare_receive(const Buffer& whole, int partitions, const Selector& from) {
  Ref<Request> request =
      make_persistent(from.communicator, std::make_unique<Receiver>(whole, partitions, from));
  request->use_buffer(whole);
  return request;
}

bool has_arrived(Request& request, int partition) {
  const auto* receiver = dynamic_cast<const Receiver*>(request.activity.get());
  if (receiver == nullptr) fail(MPI_ERR_REQUEST, "request was not made by MPI_Precv_init");
  receiver->check(partition);
  flush_transports();
  if (!test([&] { return request.is_complete() || receiver->is_filled(partition); })) return false;
  if (request.active && request.outcome.error != MPI_SUCCESS && !receiver->is_filled(partition))
    raise_failure(request, request.outcome.error);
  return true;
}

}  // namespace tessera::partitioned
