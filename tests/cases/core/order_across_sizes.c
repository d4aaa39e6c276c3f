/* Messages from one sender never overtake each other, whatever their sizes, even when they are
 * received with both wildcards. The status gives each one's true source, tag and count.
 * ranks: 1 2 5 */
#include "../expect.h"

enum { MESSAGES = 12, MOST = 300000 };
static const int counts[MESSAGES] = {MOST, 1, 0, 70000, 2, 1024, 16385, 3, MOST, 0, 4097, 1};
static int data[MOST + MESSAGES], inbox[MOST + 1];

int main(void) {
  MPI_Request sends[MESSAGES];
  int rank, size;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int i = 0; i < MOST + MESSAGES; i++) data[i] = i * 8 + rank;
  for (int m = 0; m < MESSAGES; m++)
    MPI_Isend(data + m, counts[m], MPI_INT, 0, 100 - m, MPI_COMM_WORLD, &sends[m]);

  int* next = calloc(size, sizeof *next);
  for (int n = 0; rank == 0 && n < size * MESSAGES; n++) {
    MPI_Status status;
    int count;
    memset(inbox, 0xff, sizeof inbox);
    MPI_Recv(inbox, MOST + 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    int from = status.MPI_SOURCE;
    EXPECT(from >= 0 && from < size && next[from] < MESSAGES);
    int m = next[from]++;
    EXPECT_EQ(status.MPI_TAG, 100 - m);
    MPI_Get_count(&status, MPI_INT, &count);
    EXPECT_EQ(count, counts[m]);
    for (int i = 0; i < count; i++) EXPECT_EQ(inbox[i], (m + i) * 8 + from);
    EXPECT_EQ(inbox[count], -1);
  }
  MPI_Waitall(MESSAGES, sends, MPI_STATUSES_IGNORE);
  free(next);
  return MPI_Finalize();
}
