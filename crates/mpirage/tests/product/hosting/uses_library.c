#include "rank.h"

int count_barriers(void);

int main(void) {
  start();
  let_others_run();
  let_others_run();
  CHECK(count_barriers() == 2);
  return finish();
}
