/* State that each coroutine has to itself. usage: state -ab rest --number=7 -c x,y,z */
#include "rank.h"
#include <errno.h>
#include <fenv.h>
#include <getopt.h>
#include <setjmp.h>
#include <time.h>

static int initialised = 5, zeroed[100], constructed, handled;
static _Thread_local int local = 3;

__attribute__((constructor)) static void construct(void) { constructed++; }

__attribute__((destructor)) static void destruct(void) {
  if (handled != 2)
    puts("the destructor came before the handlers");
}

static void first_registered(void) {
  CHECK(handled++ == 1);
  finish();
}

static void last_registered(void) { CHECK(handled++ == 0); }

static void variables(void) {
  static int calls;
  initialised += rank, zeroed[99] += rank, local += rank, calls++;
  errno = 100 + rank;
  let_others_run();
  CHECK(errno == 100 + rank);
  CHECK(initialised == 5 + rank && zeroed[99] == rank && local == 3 + rank);
  CHECK(calls == 1 && constructed == 1);
  CHECK(atoi(getenv("PMI_RANK")) == rank && atoi(getenv("PMI_SIZE")) == size);
}

static void random_numbers(void) {
  int unseeded = rand();
  srand(1);
  CHECK(rand() == unseeded);
  srand(rank + 2);
  long alone[2] = {rand(), random()};
  srand(rank + 2);
  srand48(rank);
  unsigned long long state = (unsigned long long)rank << 16 | 0x330e;
  for (int i = 0; i < 2; i++) {
    let_others_run();
    CHECK(rand() == alone[i]);
    /* The generator that POSIX defines. */
    state = (state * 0x5deece66d + 0xb) & 0xffffffffffff;
    CHECK(i ? lrand48() == (long)(state >> 17) : drand48() == state / 0x1p48);
  }
}

static void options(int argc, char **argv) {
  struct option known[] = {{"number", required_argument, NULL, 'n'}, {0}};
  char seen[8] = "", *list = NULL;
  for (int found, count = 0; (found = getopt_long(argc, argv, "abc:", known, NULL)) != -1;) {
    let_others_run();
    seen[count++] = found;
    CHECK(found != 'n' || atoi(optarg) == 7);
    list = optarg;
  }
  CHECK(!strcmp(seen, "abnc") && optind == argc - 1 && !strcmp(argv[optind], "rest"));
  char letter = 'x';
  for (char *token = strtok(list, ","); token; token = strtok(NULL, ",")) {
    let_others_run();
    CHECK(*token == letter++);
  }
  CHECK(letter == 'z' + 1);
}

static void calendar(void) {
  time_t day = 86400L * rank;
  struct tm *date = gmtime(&day);
  let_others_run();
  CHECK(date->tm_yday == rank % 365);
}

static void rounding(void) {
  volatile double one = 1, tiny = 1e-30;
  fesetround(rank % 2 ? FE_UPWARD : FE_TONEAREST);
  let_others_run();
  CHECK((one + tiny > 1) == rank % 2 && fegetround() == (rank % 2 ? FE_UPWARD : FE_TONEAREST));
  fesetround(FE_TONEAREST);
}

/* A rank may be suspended inside a `printf` while another jumps. */
static void jumps(void) {
  static jmp_buf back;
  if (setjmp(back))
    return;
  MPI_Request request;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  fprintf(stderr, "rank %d jumps\n", rank);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  longjmp(back, 1);
}

int main(int argc, char **argv) {
  start();
  atexit(first_registered);
  atexit(last_registered);
  variables();
  random_numbers();
  options(argc, argv);
  calendar();
  rounding();
  jumps();
  CHECK(system("exit $PMI_RANK") == rank << 8);
  if (rank % 2)
    exit(0);
}
