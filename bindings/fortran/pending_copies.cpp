#include "bindings/fortran/pending_copies.hpp"

#include <atomic>
#include <map>
#include <mutex>

#include "bindings/fortran/handles.hpp"
#include "core/immortal.hpp"

namespace tessera::fortran {
namespace {

struct Pending {
  std::vector<Copy> copies;
  bool is_active = false;
};

struct Table {
  std::map<int, Pending> by_request;
  std::vector<Pending> abandoned;  // Freed while active, so that nothing tells when they are done.
};

constinit std::mutex mutex;

// Relaxed: a thread that is handed a request has synchronized with the one that made it.
constinit std::atomic<bool> any_pending = false;

class LockedTable {
 public:
  ~LockedTable() { any_pending.store(!(*this)->by_request.empty(), std::memory_order_relaxed); }
  Table* operator->() const {
    static Immortal<Table> table;
    return &*table;
  }

 private:
  std::lock_guard<std::mutex> lock_{mutex};
};

bool none_pending() { return !any_pending.load(std::memory_order_relaxed); }

bool is_complete(MPI_Request request) {
  int flag = 0;
  return PMPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE) != MPI_SUCCESS || flag != 0;
}

}  // namespace

void keep_copies(int request, std::initializer_list<Section*> sections, bool is_started) {
  Pending pending{{}, is_started};
  for (Section* section : sections) {
    if (Copy* copy = section->release_copy()) {
      pending.copies.push_back(std::move(*copy));
      delete copy;
    }
  }
  if (pending.copies.empty() && none_pending()) return;
  const LockedTable table;
  table->by_request.erase(request);
  if (!pending.copies.empty()) table->by_request.emplace(request, std::move(pending));
}

void refresh_copies(const int* requests, int count) {
  if (none_pending()) return;
  const LockedTable table;
  for (int place = 0; place < count; ++place) {
    const auto found = table->by_request.find(requests[place]);
    if (found == table->by_request.end() || found->second.is_active) continue;
    found->second.is_active = true;
    for (Copy& copy : found->second.copies) copy.refresh();
  }
}

void abandon_copies(int request) {
  if (none_pending()) return;
  const LockedTable table;
  const auto entry = table->by_request.extract(request);
  if (entry && entry.mapped().is_active) table->abandoned.push_back(std::move(entry.mapped()));
}

// They leave the table for the call: once a request is complete, another thread may get its number.
struct Completion::Watched {
  std::map<const int*, Pending> by_variable;
};

Completion::Completion(const int* requests, int count) {
  if (none_pending()) return;
  watched_ = new Watched;
  const LockedTable table;
  for (int place = 0; place < count; ++place)
    if (const auto entry = table->by_request.extract(requests[place]))
      watched_->by_variable.emplace(&requests[place], std::move(entry.mapped()));
}

Completion::~Completion() {
  if (watched_ == nullptr) return;
  for (auto& [variable, pending] : watched_->by_variable) {
    const auto request = from_integer<MPI_Request>(*variable);
    if (pending.is_active && is_complete(request)) {
      pending.is_active = false;
      for (Copy& copy : pending.copies) copy.deliver();
    }
    if (request == MPI_REQUEST_NULL) continue;
    const LockedTable table;
    table->by_request.emplace(*variable, std::move(pending));
  }
  delete watched_;
}

}  // namespace tessera::fortran
