// The call as safetensors over HTTP, and the same bytes over raw TCP. Neither copies the arrays.
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "client.h"

static int connection, listener;
static size_t bytes;
static char head[2048];
static size_t head_bytes;

static int without_delay(int socket) {
  require(setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0, "socket: %m");
  return socket;
}

static void connect_to(struct sockaddr_in* address) {
  connection = without_delay(socket(AF_INET, SOCK_STREAM, 0));
  require(connect(connection, (struct sockaddr*)address, sizeof *address) == 0, "connect: %m");
}

static bool send_all(int socket, struct iovec* parts, int count) {
  while (count > 0) {
    ssize_t sent = writev(socket, parts, count);
    if (sent < 0) return false;
    for (; count > 0 && (size_t)sent >= parts->iov_len; parts++, count--) sent -= parts->iov_len;
    if (count > 0) *parts = (struct iovec){(char*)parts->iov_base + sent, parts->iov_len - sent};
  }
  return true;
}

static void receive_all(int socket, void* into, size_t count) {
  for (size_t at = 0; at < count;) {
    ssize_t got = recv(socket, (char*)into + at, count - at, 0);
    require(got > 0, "the connection ended after %zu of %zu bytes", at, count);
    at += got;
  }
}

static bool send_inputs(const Arrays* arrays) {
  struct iovec parts[] = {{head, head_bytes}, {arrays->a, bytes}, {arrays->b, bytes}};
  return send_all(connection, parts, 3);
}

static FILE* answers;

static void open_http(const Arrays* arrays, char** arguments) {
  bytes = arrays->length * sizeof(float);
  char header[1024];
  uint64_t header_bytes = snprintf(
      header, sizeof header,
      "{\"__metadata__\":{\"request\":\"{\\\"source\\\":\\\"" SOURCE
      "\\\",\\\"global\\\":%zu,\\\"args\\\":{\\\"c\\\":{\\\"length\\\":%zu}}}\"},"
      "\"a\":{\"dtype\":\"F32\",\"shape\":[%zu],\"data_offsets\":[0,%zu]},"
      "\"b\":{\"dtype\":\"F32\",\"shape\":[%zu],\"data_offsets\":[%zu,%zu]}}       ",
      "", arrays->length, arrays->length, arrays->length, bytes, arrays->length, bytes, 2 * bytes);
  header_bytes -= header_bytes % 8;
  head_bytes = sprintf(head,
                       "POST /v1/executions HTTP/1.1\r\nHost: %.16s:%.5s\r\n"
                       "Authorization: Bearer %.512s\r\nContent-Type: application/x-safetensors\r\n"
                       "Content-Length: %zu\r\n\r\n",
                       arguments[0], arguments[1], arguments[2], 8 + header_bytes + 2 * bytes);
  memcpy(head + head_bytes, &header_bytes, 8);
  memcpy(head + head_bytes + 8, header, header_bytes);
  head_bytes += 8 + header_bytes;
  connect_to(&(struct sockaddr_in){.sin_family = AF_INET,
                                   .sin_port = htons(atoi(arguments[1])),
                                   .sin_addr.s_addr = inet_addr(arguments[0])});
  answers = fdopen(connection, "r");
}

static void call_http(const Arrays* arrays) {
  // If the server stops reading, its answer says why.
  send_inputs(arrays);
  char text[8192];
  int status = 0;
  size_t length = 0;
  while (fgets(text, sizeof text, answers) && strcmp(text, "\r\n") != 0) {
    sscanf(text, "HTTP/1.1 %d", &status);
    if (strncasecmp(text, "Content-Length:", 15) == 0) length = atol(text + 15);
  }
  if (status != 200) {
    shutdown(connection, SHUT_WR);
    text[fread(text, 1, sizeof text - 1, answers)] = 0;
    require(false, "HTTP status %d: %s", status, text);
  }
  size_t before = length - bytes;
  require(length > bytes && before <= sizeof text, "an answer of %zu bytes", length);
  // fread puts large pieces straight into their place.
  require(fread(text, before, 1, answers) && fread(arrays->c, bytes, 1, answers),
          "the answer was cut short");
}

static void* serve_tcp(void* inputs) {
  int client = without_delay(accept(listener, NULL, NULL));
  do {
    receive_all(client, inputs, 2 * bytes);
  } while (send_all(client, &(struct iovec){inputs, bytes}, 1));
  return NULL;
}

static void open_tcp(const Arrays* arrays, char** arguments) {
  (void)arguments;
  bytes = arrays->length * sizeof(float);
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t size = sizeof address;
  listener = socket(AF_INET, SOCK_STREAM, 0);
  require(bind(listener, (struct sockaddr*)&address, size) == 0 && listen(listener, 1) == 0 &&
              getsockname(listener, (struct sockaddr*)&address, &size) == 0,
          "listen: %m");
  pthread_t server;
  pthread_create(&server, NULL, serve_tcp, malloc(2 * bytes));
  connect_to(&address);
}

static void call_tcp(const Arrays* arrays) {
  require(send_inputs(arrays), "send: %m");
  receive_all(connection, arrays->c, bytes);
}

const Way HTTP = {"http", open_http, call_http, true};
const Way TCP = {"tcp", open_tcp, call_tcp, false};
