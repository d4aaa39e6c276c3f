/* Point-to-point. Ping-pongs and bursts run between ranks 0 and 1; halos round the ring of all ranks. */
#include "workloads.h"

#pragma weak MPI_Psend_init
#pragma weak MPI_Precv_init
#pragma weak MPI_Pready

enum { WINDOW = 64, MOST_PENDING = 4096, PARTITIONS = 8 };

static MPI_Request requests[MOST_PENDING];
static MPI_Status statuses[MOST_PENDING];

static void send_plain(void) { MPI_Send(out, amount, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD); }

static void send_synchronous(void) { MPI_Ssend(out, amount, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD); }

static void receive_plain(void) { MPI_Recv(in, amount, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, statuses); }

static void receive_of_unknown_size(void) {
  MPI_Message message;
  int count;
  MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &message, statuses);
  MPI_Get_count(statuses, MPI_DOUBLE, &count);
  MPI_Mrecv(in, count, MPI_DOUBLE, &message, statuses);
}

static inline int bounce(long step, void (*send)(void), void (*receive)(void)) {
  for (int turn = 0; turn < 2 && rank < 2; turn++) {
    if (turn == rank) {
      produce(out, amount, (double)step);
      send();
    } else {
      receive();
      consume(in, amount, (double)step);
    }
  }
  return 2;
}

static int pingpong(long step) { return bounce(step, send_plain, receive_plain); }

static int ssend(long step) { return bounce(step, send_synchronous, receive_plain); }

static int probe(long step) { return bounce(step, send_plain, receive_of_unknown_size); }
PATTERN(pingpong, pingpong)
PATTERN(ssend, ssend)
PATTERN(probe, probe)

#ifdef HAS_MPI_4_CALLS
static void open_partitions(void) {
  if (rank > 1) return;
  const int each = amount / PARTITIONS;
  MPI_Psend_init(out, PARTITIONS, each, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests);
  MPI_Precv_init(in, PARTITIONS, each, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests + 1);
}

static void close_partitions(void) {
  for (int i = 0; i < 2 && rank < 2; i++) MPI_Request_free(requests + i);
}

static void send_partitions(void) {
  MPI_Start(requests);
  for (int part = 0; part < PARTITIONS; part++) MPI_Pready(part, requests[0]);
  MPI_Wait(requests, statuses);
}

static void receive_partitions(void) {
  MPI_Start(requests + 1);
  MPI_Wait(requests + 1, statuses);
}

static int partitioned(long step) { return bounce(step, send_partitions, receive_partitions); }
PATTERN(partitioned, partitioned, open_partitions, close_partitions)
#endif

/* Rank 0 sends `count` messages; rank 1 posted their receives in the given order of tags. */
static inline int burst(long step, int count, int words, int reversed) {
  if (rank == 0) {
    MPI_Recv(NULL, 0, MPI_BYTE, 1, MOST_PENDING, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < count; i++) {
      produce(out + i * words, words, (double)(step + i));
      MPI_Isend(out + i * words, words, MPI_DOUBLE, 1, i, MPI_COMM_WORLD, requests + i);
    }
    MPI_Waitall(count, requests, statuses);
  } else if (rank == 1) {
    for (int i = 0; i < count; i++) {
      int tag = reversed ? count - 1 - i : i;
      MPI_Irecv(in + tag * words, words, MPI_DOUBLE, 0, tag, MPI_COMM_WORLD, requests + i);
    }
    MPI_Send(NULL, 0, MPI_BYTE, 0, MOST_PENDING, MPI_COMM_WORLD);
    MPI_Waitall(count, requests, statuses);
    for (int i = 0; i < count; i++) consume(in + i * words, words, (double)(step + i));
  }
  return count;
}

static int message_rate(long step) { return burst(step, WINDOW, amount, 0); }

static int deep_queue(long step) { return burst(step, amount, 1, 1); }
PATTERN(message_rate, message_rate)
PATTERN(deep_queue, deep_queue)

static int halo(long step) {
  produce(out, amount, (double)(step + rank));
  produce(out + amount, amount, (double)(step + rank));
  MPI_Irecv(in, amount, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, requests);
  MPI_Irecv(in + amount, amount, MPI_DOUBLE, right, 1, MPI_COMM_WORLD, requests + 1);
  MPI_Isend(out, amount, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, requests + 2);
  MPI_Isend(out + amount, amount, MPI_DOUBLE, left, 1, MPI_COMM_WORLD, requests + 3);
  MPI_Waitall(4, requests, statuses);
  consume(in, amount, (double)(step + left));
  consume(in + amount, amount, (double)(step + right));
  return 1;
}
PATTERN(halo, halo)

static void open_halo(void) {
  MPI_Recv_init(in, amount, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, requests);
  MPI_Recv_init(in + amount, amount, MPI_DOUBLE, right, 1, MPI_COMM_WORLD, requests + 1);
  MPI_Send_init(out, amount, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, requests + 2);
  MPI_Send_init(out + amount, amount, MPI_DOUBLE, left, 1, MPI_COMM_WORLD, requests + 3);
}

static void close_halo(void) {
  for (int i = 0; i < 4; i++) MPI_Request_free(requests + i);
}

static int persistent_halo(long step) {
  produce(out, amount, (double)(step + rank));
  produce(out + amount, amount, (double)(step + rank));
  MPI_Startall(4, requests);
  MPI_Waitall(4, requests, statuses);
  consume(in, amount, (double)(step + left));
  consume(in + amount, amount, (double)(step + right));
  return 1;
}
PATTERN(persistent_halo, persistent_halo, open_halo, close_halo)

static int shift(long step) {
  produce(out, amount, (double)(step + rank));
  MPI_Sendrecv(out, amount, MPI_DOUBLE, right, 0, in, amount, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, statuses);
  consume(in, amount, (double)(step + left));
  return 1;
}
PATTERN(shift, shift)

/* A pipeline's stage: the sender computes after its MPI_Isend, and the receiver computes for as long once
 * it has the data. */
static int busy_sender(long step) {
  const double seconds = amount * 2e-9;
  if (rank == 0) {
    produce(out, amount, (double)step);
    MPI_Isend(out, amount, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, requests);
    compute(seconds);
    MPI_Wait(requests, statuses);
  } else if (rank == 1) {
    receive_plain();
    consume(in, amount, (double)step);
    compute(seconds);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  return 1;
}
PATTERN(busy_sender, busy_sender)

/* What a program pays for asking whether anything has come. */
static int empty_poll(long step) {
  int came;
  (void)step;
  MPI_Iprobe(MPI_ANY_SOURCE, 77, MPI_COMM_WORLD, &came, statuses);
  expect(!came, "a probe");
  return 1;
}
PATTERN(empty_poll, empty_poll)
