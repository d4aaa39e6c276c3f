/* Ping-pongs of derived types. A row's amount is the payload, without the holes. */
#include <stddef.h>

#include "workloads.h"

static MPI_Datatype type;
static int count;
static int *checked, checks; /* Offsets of doubles in the type: one for every eight of its payload. */

static void commit(MPI_Datatype made, int items) {
  type = made;
  count = items;
  checks = 0;
  MPI_Type_commit(&type);
  checked = malloc((amount + 1) * sizeof *checked);
}

static void release(void) {
  MPI_Type_free(&type);
  free(checked);
}

static int bounce(long step) {
  for (int turn = 0; turn < 2 && rank < 2; turn++) {
    if (turn == rank) {
      for (int i = 0; i < checks; i++) out[checked[i]] = (double)step;
      MPI_Send(out, count, type, 1 - rank, 0, MPI_COMM_WORLD);
    } else {
      int wrong = 0;
      MPI_Recv(in, count, type, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      for (int i = 0; i < checks; i++) wrong |= in[checked[i]] != (double)step;
      expect(!wrong, "a payload");
    }
  }
  return 2;
}

static void every_other_double(void) {
  MPI_Type_vector(amount, 1, 2, MPI_DOUBLE, &type);
  commit(type, 1);
  for (int i = 0; i < amount; i += 4) checked[checks++] = 2 * i;
}
PATTERN(strided, bounce, every_other_double, release)

/* Two layers of a cube, across the dimension that varies fastest. */
static void face_of_cube(void) {
  int edge = 1;
  while (2 * edge * edge < amount) edge++;
  const int whole[] = {edge + 2, edge + 2, edge + 2}, part[] = {edge, edge, 2}, start[] = {1, 1, 1};
  MPI_Type_create_subarray(3, whole, part, start, MPI_ORDER_C, MPI_DOUBLE, &type);
  commit(type, 1);
  for (int i = 0; i < edge * edge; i += 4)
    checked[checks++] = ((i / edge + 1) * (edge + 2) + i % edge + 1) * (edge + 2) + 1;
}
PATTERN(face, bounce, face_of_cube, release)

static void some_fields_of_particles(void) {
  struct particle {
    double position[3], force[3], velocity[3];
    int cell, name, kind;
  };
  const int lengths[] = {3, 3, 2}, payload_words = 7;
  const MPI_Aint places[] = {offsetof(struct particle, position), offsetof(struct particle, velocity),
                             offsetof(struct particle, name)};
  const MPI_Datatype parts[] = {MPI_DOUBLE, MPI_DOUBLE, MPI_INT};
  MPI_Datatype fields;
  MPI_Type_create_struct(3, lengths, places, parts, &fields);
  MPI_Type_create_resized(fields, 0, sizeof(struct particle), &type);
  MPI_Type_free(&fields);
  commit(type, amount / payload_words);
  for (int i = 0; i < count; i++) checked[checks++] = (int)(i * sizeof(struct particle) / sizeof(double));
}
PATTERN(particles, bounce, some_fields_of_particles, release)

/* The boundary of an unstructured mesh: single doubles at irregular distances. */
static void irregular_points(void) {
  int* places = malloc(amount * sizeof *places);
  unsigned seed = 1;
  for (int i = 0, place = 0; i < amount; i++) {
    seed = seed * 1664525 + 1013904223;
    place += 2 + (int)(seed >> 29);
    places[i] = place;
  }
  MPI_Type_create_indexed_block(amount, 1, places, MPI_DOUBLE, &type);
  commit(type, 1);
  for (int i = 0; i < amount; i += WORDS_PER_LINE) checked[checks++] = places[i];
  free(places);
}
PATTERN(irregular, bounce, irregular_points, release)

static int type_cycle(long step) {
  const int whole[] = {66, 66, 66}, part[] = {64, 1, 64}, start[] = {1, (int)(1 + step % 64), 1};
  MPI_Type_create_subarray(3, whole, part, start, MPI_ORDER_C, MPI_DOUBLE, &type);
  MPI_Type_commit(&type);
  MPI_Type_free(&type);
  return 1;
}
PATTERN(type_cycle, type_cycle)
