/* Writes its parent's pid to daemon.RANK, and then the name of each signal that it gets to got.RANK. SIGINT
 * and SIGTERM end it. A script would not do: bash can skip a trap whose signal closely follows another. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static FILE* create(const char* name) {
  char path[64];
  snprintf(path, sizeof path, "%s.%s", name, getenv("PMI_RANK"));
  FILE* file = fopen(path, "w");
  if (!file) {
    perror(path);
    exit(1);
  }
  return file;
}

int main(void) {
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGUSR1);
  sigaddset(&awaited, SIGINT);
  sigaddset(&awaited, SIGTERM);
  sigprocmask(SIG_BLOCK, &awaited, NULL);

  FILE* notes = create("got");
  FILE* parent = create("daemon");
  fprintf(parent, "%d\n", getppid());
  fclose(parent);

  int number = 0;
  while (sigwait(&awaited, &number) == 0 && number == SIGUSR1) {
    fputs("USR1\n", notes);
    fflush(notes);
  }
  fputs(number == SIGINT ? "INT\n" : "TERM\n", notes);
  return fclose(notes);
}
