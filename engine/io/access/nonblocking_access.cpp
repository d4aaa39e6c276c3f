#include "engine/io/access/nonblocking_access.hpp"

#include <atomic>

#include "engine/collective/error_allreduce.hpp"
#include "engine/messaging/stall.hpp"
#include "engine/p2p/completion.hpp"

namespace tessera::io {
namespace {

// On a local disk, less than this takes about as long as handing it to a thread.
constexpr Count shortest_in_background = 64 << 10;

bool is_worth_a_thread(const File& file, const Transfer& transfer) {
  // The user's conversion functions may call MPI, which only the user's threads may.
  if (transfer.positions.empty() || transfer.stream.is_converted()) return false;
  return file.background_begun > file.background_ended || !file.system.has_trait(TESSERA_FS_MAPPABLE) ||
         transfer.positions.length() >= shortest_in_background;
}

class NonblockingAccess final : public Activity {
 public:
  NonblockingAccess(File& file, Transfer transfer) : file_{file}, transfer_{std::move(transfer)} {}

  void begin() {
    std::function<void()> job = [this, move = mover_for(*file_, transfer_)] {
      failure_ = failure_of([&] { moved_ = move(); });
      has_ended_.store(true, std::memory_order_release);  // Publishes the data and the outcome to `advance`.
    };
    if (!is_worth_a_thread(*file_, transfer_) || failure_of([&] { file_->background.add(job); })) {
      await_background(*file_);
      const Unlocked unlocked;
      job();
    } else {
      polling_.emplace();
      ++file_->background_begun;
    }
  }

  bool is_in_background() const { return polling_.has_value(); }

  Step advance(Request& request) override {
    if (!has_ended_.load(std::memory_order_acquire)) return Step::waiting;
    if (is_in_background()) ++file_->background_ended;
    polling_.reset();
    file_ = nullptr;
    request.outcome.bytes = transfer_.stream.bytes_in_memory(moved_);
    if (failure_) request.outcome.error = failure_->error_class();
    return Step::done;
  }

  void cancel(Request&) override {}  // The access goes on, as its status will say.

  std::string explain_failure() const override { return failure_ ? failure_->what() : ""; }

 private:
  Ref<File> file_;
  Transfer transfer_;
  std::optional<TimedWait> polling_;  // The thread rings no doorbell, and waiting for it is no deadlock.
  std::atomic<bool> has_ended_ = false;
  Count moved_ = 0;
  Failure failure_;
};

}  // namespace

Ref<Request> start_transfer_alone(File& file, Transfer transfer) {
  Ref<Request> request = make_request(file.communicator());
  auto made = std::make_unique<NonblockingAccess>(file, std::move(transfer));
  NonblockingAccess& access = *made;
  request->activity = std::move(made);
  access.begin();
  if (access.is_in_background()) {
    drive(*request);
  } else {
    access.advance(*request);
  }
  return request;
}

}  // namespace tessera::io
