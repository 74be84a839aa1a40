/* Is not linked to MPI. usage: loads_late LIBRARY */
#include <dlfcn.h>
#include <stdio.h>

enum { WORLD = 0x44000000 };

int main(int argc, char **argv) {
  void *library = dlopen(argv[argc - 1], RTLD_NOW);
  int (*init)(void *, void *) = dlsym(library, "MPI_Init");
  int (*comm_rank)(int, int *) = dlsym(library, "MPI_Comm_rank");
  int (*finalize)(void) = dlsym(library, "MPI_Finalize");
  int rank;
  init(NULL, NULL);
  comm_rank(WORLD, &rank);
  printf("%d\n", rank);
  finalize();
  return dlclose(library);
}
