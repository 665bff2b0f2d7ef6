// Makes calls back to back from several processes, checks the answers, and prints figures as JSON.
//
// Usage: client CLIENTS SECONDS BYTES WAY [ARGUMENT...]
//
// A call sends two inputs of BYTES each, and gets one output back. The ways are `opencl TYPE`,
// `new-source TYPE`, `http ADDRESS PORT KEY` and `tcp`. Each client makes one call before the clock
// starts, and at least one after. $CALLS ends it after so many, and $PAUSE_US comes before each.
#include "client.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_CLIENTS = 64, MAX_CALLS = 1 << 24, SPOT_CHECKS = 256 };

static struct {
  pthread_barrier_t together;
  atomic_long calls;
  double first_answer_us;
  double per_second[MAX_CLIENTS];
  float micros[MAX_CALLS];
} * shared;

static void* allocate(size_t bytes, int sharing) {
  void* memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
  require(memory != MAP_FAILED, "no memory for %zu bytes", bytes);
  return memory;
}

static long variable(const char* name, long otherwise) {
  return getenv(name) ? atol(getenv(name)) : otherwise;
}

static void check(const Way* way, const Arrays* arrays, size_t stride) {
  for (size_t i = 0; i < arrays->length; i += stride) {
    float wanted = arrays->a[i] + (way->adds ? arrays->b[i] : 0);
    require(arrays->c[i] == wanted, "element %zu is %g, not %g", i, arrays->c[i], wanted);
  }
}

static void run_client(int index, double seconds, size_t bytes, const Way* way, char** arguments) {
  double born = now_us();
  Arrays arrays = {allocate(bytes, MAP_PRIVATE), allocate(bytes, MAP_PRIVATE),
                   allocate(bytes, MAP_PRIVATE), bytes / sizeof(float)};
  for (size_t i = 0; i < arrays.length; i++) {
    arrays.a[i] = i % 65521 + index;
    arrays.b[i] = i % 8191 + 0.5f;
  }
  way->open(&arrays, arguments);
  way->call(&arrays);
  shared->first_answer_us = now_us() - born;
  check(way, &arrays, 1);

  // Reading all of a large answer would idle the connection, so timed calls get spot checks. The
  // inputs change at those spots, so that an old answer fails.
  size_t stride = arrays.length / SPOT_CHECKS + 1;
  pthread_barrier_wait(&shared->together);
  double start = now_us(), end;
  long calls = 0, most_calls = variable("CALLS", MAX_CALLS + 1), pause_us = variable("PAUSE_US", 0);
  do {
    if (pause_us) usleep(pause_us);
    for (size_t i = 0; i < arrays.length; i += stride) arrays.a[i]++;
    double sent = now_us();
    way->call(&arrays);
    end = now_us();
    check(way, &arrays, stride);
    long slot = shared->calls++;
    require(slot < MAX_CALLS, "more than %d calls: run for fewer seconds", MAX_CALLS);
    shared->micros[slot] = end - sent;
    calls++;
  } while (end - start < seconds * 1e6 && calls < most_calls);
  shared->per_second[index] = calls * 1e6 / (end - start);

  // PoCL-Remote stalls its other clients when one leaves.
  pthread_barrier_wait(&shared->together);
  check(way, &arrays, 1);
}

int main(int argc, char** argv) {
  require(argc >= 5, "usage: client CLIENTS SECONDS BYTES WAY [ARGUMENT...]");
  int clients = atoi(argv[1]);
  require(clients >= 1 && clients <= MAX_CLIENTS, "CLIENTS must be 1 to %d", MAX_CLIENTS);
  const Way *ways[] = {&OPENCL, &OPENCL_NEW_SOURCE, &HTTP, &TCP, NULL}, **way = ways;
  while (*way && strcmp((*way)->name, argv[4]) != 0) way++;
  require(*way, "there is no way named %s", argv[4]);

  shared = allocate(sizeof *shared, MAP_SHARED);
  pthread_barrierattr_t between_processes;
  pthread_barrierattr_init(&between_processes);
  pthread_barrierattr_setpshared(&between_processes, PTHREAD_PROCESS_SHARED);
  pthread_barrier_init(&shared->together, &between_processes, clients);
  signal(SIGPIPE, SIG_IGN);
  for (int i = 0; i < clients; i++) {
    pid_t child = fork();
    require(child >= 0, "cannot start client %d", i);
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      run_client(i, atof(argv[2]), atol(argv[3]), *way, argv + 5);
      _exit(0);
    }
  }
  for (int status; wait(&status) > 0;) require(status == 0, "a client failed (%#x)", status);

  long calls = shared->calls;
  double per_second = 0;
  for (int i = 0; i < clients; i++) per_second += shared->per_second[i];
  double middle = median(shared->micros, calls);
  printf("{\"calls\": %ld, \"per_second\": %f, \"median_us\": %f, \"p99_us\": %f, ", calls,
         per_second, middle, shared->micros[calls * 99 / 100]);
  printf("\"first_answer_us\": %f}\n", shared->first_answer_us);
  return 0;
}
