// The driver's one lock, and its threads.
//
// The lock guards every OpenCL object. It is held during each entry point, except while that waits,
// uses the network, or runs the program's code.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>

namespace clserve {

using Action = std::function<void()>;
using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

class Lock {
 public:
  Lock();
  Lock(const Lock&) = delete;
  ~Lock();
};

// Gives up the lock for a scope.
class Unlocked {
 public:
  Unlocked();
  Unlocked(const Unlocked&) = delete;
  ~Unlocked();
};

// A condition variable of the lock.
class Condition {
 public:
  void wait();
  // False if the time ran out.
  bool wait_until(Clock::time_point deadline);
  void notify() { variable_.notify_all(); }

 private:
  std::condition_variable variable_;
};

// The rest need the lock.

// Runs the action without the lock, when the next Lock ends.
void defer(Action action);

// Runs the action without the lock, on a thread that runs all such actions in order.
void post(Action action);

// Starts a detached thread that takes none of the program's signals.
void start_thread(Action body);

void await_threads(Clock::time_point deadline);

// Keeps the lock usable across fork. The child starts with no thread and nothing deferred.
void prepare_for_forks();

}  // namespace clserve
