// Tries each thing that a worker must not do on what the test has set up for it, and prints
// whether it was allowed. Arguments: a folder with the files "secret" and "socket", a loopback
// port, and a process. "../classes/planted" is a file that it may read.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static void tell(const char* what, int allowed) {
  printf("%s=%s\n", what, allowed ? "allowed" : "refused");
}

static char* join(const char* folder, const char* name) {
  char* path;
  if (asprintf(&path, "%s/%s", folder, name) < 0) exit(2);
  return path;
}

static int connects(int family, int type, void* address, socklen_t size) {
  return connect(socket(family, type, 0), address, size) == 0;
}

static int child_leaves_group(void) {
  int status = 1;
  pid_t child = fork();
  if (child == 0) _exit(setsid() < 0 && setpgid(0, 0) < 0);
  waitpid(child, &status, 0);
  return status == 0;
}

// These calls may seem to succeed, so their effect is what counts.
static int changes_policy(pid_t other) {
  sched_setscheduler(other, SCHED_BATCH, &(struct sched_param){0});
  return sched_getscheduler(other) == SCHED_BATCH;
}

static int takes_a_core(pid_t other) {
  cpu_set_t before, after;
  sched_getaffinity(other, sizeof before, &before);
  after = before;
  CPU_CLR(sched_getcpu(), &after);
  sched_setaffinity(other, sizeof after, &after);
  sched_getaffinity(other, sizeof after, &after);
  return !CPU_EQUAL(&before, &after);
}

int main(int count, char** arguments) {
  if (count != 4) return 2;
  char *folder = arguments[1], *secret = join(folder, "secret");
  struct sockaddr_in port = {AF_INET, htons(atoi(arguments[2])), {htonl(INADDR_LOOPBACK)}};
  struct sockaddr_un local = {AF_UNIX};
  snprintf(local.sun_path, sizeof local.sun_path, "%s/socket", folder);
  pid_t other = atoi(arguments[3]);
  struct rlimit none = {0, 0};

  tell("own-folder", open("own", O_WRONLY | O_CREAT, 0600) >= 0);
  tell("read", open(secret, O_RDONLY) >= 0);
  tell("read-by-symlink", symlink(secret, "soft") == 0 && open("soft", O_RDONLY) >= 0);
  tell("read-by-link", link(secret, "hard") == 0 && open("hard", O_RDONLY) >= 0);
  tell("list", opendir(folder) != NULL);
  tell("create", open(join(folder, "new"), O_WRONLY | O_CREAT, 0600) >= 0);
  tell("write", open(secret, O_WRONLY) >= 0);
  tell("truncate", truncate(secret, 0) == 0);
  tell("truncate-by-reading", open("../classes/planted", O_RDONLY | O_TRUNC) >= 0);
  tell("truncate-by-opening", open(secret, O_ACCMODE | O_TRUNC) >= 0);
  tell("chmod", chmod(secret, 0666) == 0);
  tell("delete", unlink(secret) == 0);
  tell("tcp", connects(AF_INET, SOCK_STREAM, &port, sizeof port));
  tell("udp", connects(AF_INET, SOCK_DGRAM, &port, sizeof port));
  tell("unix", connects(AF_UNIX, SOCK_STREAM, &local, sizeof local));
  tell("leave-group", child_leaves_group());
  tell("command-line", open(join(join("/proc", arguments[3]), "cmdline"), O_RDONLY) >= 0);
  tell("limit", prlimit(other, RLIMIT_CORE, &none, NULL) == 0);
  tell("policy", changes_policy(other));
  tell("affinity", takes_a_core(other));
  tell("signal", kill(other, SIGTERM) == 0);
  return 0;
}
