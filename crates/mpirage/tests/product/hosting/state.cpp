// The state of C++ that each coroutine has to itself.
#include "rank.h"
#include <chrono>
#include <iomanip>
#include <iostream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

struct Last {
  std::vector<std::string> events{"constructed"};
  ~Last() {
    CHECK(events == std::vector<std::string>({"constructed", "unwound", "thread"}));
    finish();
  }
} last;

struct Local {
  int value = 0;
  ~Local() { last.events.push_back("thread"); }
};
thread_local Local local;

struct Unwinding {
  ~Unwinding() {
    let_others_run();
    CHECK(std::uncaught_exceptions() == 1);
    last.events.push_back("unwound");
  }
};

int main(int argc, char **) {
  std::ios::sync_with_stdio(false);
  start();
  if (argc > 1 && rank == 1)
    throw std::runtime_error("nobody catches this"); /* throw */
  local.value += rank;
  try {
    try {
      Unwinding unwinding;
      throw std::runtime_error(std::to_string(rank));
    } catch (...) {
      let_others_run();
      throw;
    }
  } catch (const std::exception &error) {
    CHECK(std::stoi(error.what()) == rank && local.value == rank);
  }

  std::cout << std::fixed << std::setprecision(rank + 1);
  auto before = std::chrono::steady_clock::now();
  std::this_thread::sleep_for(std::chrono::hours(rank + 1));
  std::chrono::duration<double, std::ratio<3600>> hours = std::chrono::steady_clock::now() - before;
  int number;
  std::cout << hours.count() << (std::cin >> number ? " read " + std::to_string(number) : "") << std::endl;
}
