/* Prints in pieces, later ranks first; then each says what it could read. */
#include "rank.h"
#include <unistd.h>

int main(void) {
  static char buffer[BUFSIZ];
  int number = -1;
  setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
  start();
  printf("rank");
  fflush(stdout);
  let_others_run();
  putchar(' ');
  sleep(size - rank);
  CHECK(write(1, (char[]){'0' + rank}, 1) == 1);
  scanf("%d", &number);
  printf(" read %d\n", number);
  let_others_run();
  if (rank > 0)
    fclose(stdout);
  MPI_Finalize();
  printf("no line end");
}
