#include "threads.h"

#include <pthread.h>

#include <csignal>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace clserve {
namespace {

struct Threads {
  std::vector<Action> deferred;
  std::vector<Action> posted;
  bool runs_posted = false;
  int running = 0;
  Condition ended;
};

std::mutex driver_mutex;
// Never destroyed, since programs call OpenCL from their own static destructors.
Threads* threads = new Threads;

void run_posted() {
  Lock lock;
  while (!threads->posted.empty()) {
    // Destroyed under the lock, since they hold objects.
    auto actions = std::exchange(threads->posted, {});
    Unlocked unlocked;
    for (const Action& action : actions) action();
  }
  threads->runs_posted = false;
}

class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    // The program's callbacks may fault on purpose, as a JVM's code does.
    for (int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

Lock::Lock() { driver_mutex.lock(); }

Lock::~Lock() {
  auto actions = std::exchange(threads->deferred, {});
  driver_mutex.unlock();
  for (const Action& action : actions) action();
}

Unlocked::Unlocked() { driver_mutex.unlock(); }

Unlocked::~Unlocked() { driver_mutex.lock(); }

void Condition::wait() {
  std::unique_lock held(driver_mutex, std::adopt_lock);
  variable_.wait(held);
  held.release();
}

bool Condition::wait_until(Clock::time_point deadline) {
  std::unique_lock held(driver_mutex, std::adopt_lock);
  std::cv_status status = variable_.wait_until(held, deadline);
  held.release();
  return status == std::cv_status::no_timeout;
}

void defer(Action action) { threads->deferred.push_back(std::move(action)); }

void post(Action action) {
  threads->posted.push_back(std::move(action));
  if (threads->runs_posted) return;
  start_thread(run_posted);
  threads->runs_posted = true;
}

void start_thread(Action body) {
  SignalsBlocked inherited;
  std::thread([body = std::move(body)]() mutable {
    std::exchange(body, nullptr)();
    Lock lock;
    threads->running--;
    threads->ended.notify();
  }).detach();
  threads->running++;
}

void await_threads(Clock::time_point deadline) {
  while (threads->running > 0 && threads->ended.wait_until(deadline)) continue;
}

void prepare_for_forks() {
  pthread_atfork([] { driver_mutex.lock(); }, [] { driver_mutex.unlock(); },
                 [] {
                   threads = new Threads;
                   driver_mutex.unlock();
                 });
}

}  // namespace clserve
