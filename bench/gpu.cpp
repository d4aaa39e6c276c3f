// Times messages and reductions in device memory on two ranks, beside a plain copy by the driver and beside
// staging by hand through pinned memory. Each figure is the median of several runs that take turns.
#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <functional>

#include "storage.hpp"

namespace {

using gpu::cuda;
using gpu::Kind;
using gpu::Storage;
using Way = std::function<void()>;

constexpr int runs = 7;

int rank = 0;

// Copies as cudaMemcpy does, and then waits until MPI may use the data.
void copy(const Storage& to, const Storage& from, std::size_t bytes) {
  cuda("cuMemcpy", to.data(), from.data(), bytes);
  cuda("cuCtxSynchronize");
}

// Microseconds for each call.
double time_of(const Way& way, int calls) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (int call = 0; call < calls; ++call) way();
  return (MPI_Wtime() - start) / calls * 1e6;
}

// One call of a way moves the data `moves` times.
void print_row(const char* name, std::size_t bytes, int moves, const std::vector<Way>& ways) {
  if (gpu::is_stand_in()) {
    for (const Way& way : ways) way();
    return;
  }
  const int calls = static_cast<int>(std::clamp<std::size_t>((64 << 20) / bytes, 4, 200));
  std::vector<std::vector<double>> times(ways.size());
  for (const Way& way : ways) time_of(way, 8);
  for (int run = 0; run < runs; ++run)
    for (std::size_t index = 0; index < ways.size(); ++index)
      times[index].push_back(time_of(ways[index], calls) / moves);
  for (std::vector<double>& each : times) std::ranges::sort(each);
  const auto median = [&](std::size_t index) { return times[index][runs / 2]; };
  if (rank == 0)
    std::printf("%-18s %9zu %10.1f %10.1f %10.1f %8.2f\n", name, bytes, median(0), median(1), median(2),
                median(0) / median(1));
}

Way ping_pong(const Way& send, const Way& receive) {
  return [=] {
    (rank == 0 ? send : receive)();
    (rank == 0 ? receive : send)();
  };
}

void measure(std::size_t bytes) {
  const int count = static_cast<int>(bytes / sizeof(float));
  const Storage device{Kind::device, std::vector<float>(2 * static_cast<std::size_t>(count))};
  const Storage other{Kind::device, bytes};
  const Storage managed{Kind::managed, std::vector<float>(count)};
  const Storage pinned{Kind::pinned, 2 * bytes};
  MPI_Datatype every_other = MPI_DATATYPE_NULL;
  MPI_Type_vector(count, 1, 2, MPI_FLOAT, &every_other);
  MPI_Type_commit(&every_other);

  const auto send = [](const Storage& from, int items, MPI_Datatype type) {
    MPI_Send(from.data(), items, type, 1 - rank, 0, MPI_COMM_WORLD);
  };
  const auto receive = [](const Storage& to, int items, MPI_Datatype type) {
    MPI_Recv(to.data(), items, type, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  };
  const Way plain_copy = [&] {
    if (rank == 0) copy(other, device, bytes);
  };
  const Way two_plain_copies = [&] {
    plain_copy();
    plain_copy();
  };
  const auto print_messages = [&](const char* name, const Storage& data, int items, MPI_Datatype type,
                                  std::size_t span) {
    const Way direct = ping_pong([&] { send(data, items, type); }, [&] { receive(data, items, type); });
    const Way by_hand = ping_pong(
        [&] {
          copy(pinned, data, span);
          send(pinned, items, type);
        },
        [&] {
          receive(pinned, items, type);
          copy(data, pinned, span);
        });
    print_row(name, bytes, 2, {direct, by_hand, two_plain_copies});
  };
  print_messages("message", device, count, MPI_FLOAT, bytes);
  print_messages("managed message", managed, count, MPI_FLOAT, bytes);
  print_messages("strided message", device, 1, every_other, 2 * bytes);

  const auto reduce = [&](const Storage& data) {
    MPI_Allreduce(MPI_IN_PLACE, data.data(), count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  };
  const Way reduce_by_hand = [&] {
    copy(pinned, device, bytes);
    reduce(pinned);
    copy(device, pinned, bytes);
  };
  print_row("allreduce", bytes, 1, {[&] { reduce(device); }, reduce_by_hand, plain_copy});
  MPI_Type_free(&every_other);
}

}  // namespace

int main(int count, char** arguments) try {
  int size = 0;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (size != 2) throw std::runtime_error{"it needs two ranks"};
  gpu::use_device(rank);
  if (rank == 0 && !gpu::is_stand_in())
    std::printf("%-18s %9s %10s %10s %10s %8s\n", "microseconds", "bytes", "Tessera", "by hand", "cudaMemcpy",
                "ratio");
  for (std::size_t bytes = 8; bytes <= 16 << 20; bytes *= 8) measure(bytes);
  if (rank == 0 && gpu::is_stand_in()) std::puts("all rows ran, on the stand-in, whose times mean nothing");
  return MPI_Finalize();
} catch (const std::exception& error) {
  std::fprintf(stderr, "gpu_benchmark: %s\n", error.what());
  return 1;
}
