// Requests to the server, through libcurl. Nothing here needs the driver's lock.
#pragma once

#include <curl/curl.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "json.h"

namespace clserve {

// What the environment said when the driver was loaded.
struct Settings {
  std::string url;
  bool url_is_default;
  std::string key;
  std::string ca_file;
};

const Settings& settings();

// An environment variable, without white space around it, such as a file with CRLF leaves.
std::string variable(const char* name);

// A request had no answer, or was refused. The message says why.
class RequestError : public std::runtime_error {
 public:
  explicit RequestError(const std::string& cause, long http_status = 0, Json body = {})
      : std::runtime_error(cause), status(http_status), problem(body) {}

  // 0 with no answer.
  long status;
  Json problem;
};

// The two bodies of a request that is too large to be copied.
class Exchange {
 public:
  virtual ~Exchange() = default;
  virtual size_t request_bytes() const = 0;
  virtual void read_request(size_t offset, char* to, size_t bytes) const = 0;
  // False ends the request.
  virtual bool write_answer(std::string_view next) = 0;
};

// One kept connection, for one thread at a time. Its requests throw RequestError.
class Connection {
 public:
  static constexpr std::chrono::milliseconds kNoTimeout{0};

  // A request ends within a second of `abandoned` becoming true.
  explicit Connection(const std::atomic<bool>* abandoned = nullptr);

  Json request(const char* method, const std::string& path, const Json& body,
               std::chrono::milliseconds timeout);
  void post(const std::string& path, Exchange& exchange);

 private:
  using Headers = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

  static Headers headers_for(const char* content_type);
  void set_body(const std::string& body);
  void perform(const char* method, const std::string& path, const Headers& headers,
               std::chrono::milliseconds timeout);
  long status() const;

  static size_t on_read(char* to, size_t, size_t capacity, void* self);
  static int on_seek(void* self, curl_off_t offset, int);
  static size_t on_write(const char* from, size_t, size_t bytes, void* self);
  static int on_progress(void* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t);

  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_;
  Headers json_headers_ = headers_for("application/json");
  Headers binary_headers_ = headers_for("application/octet-stream");
  const std::atomic<bool>* abandoned_;
  char error_[CURL_ERROR_SIZE] = "";

  // Of the present request.
  Exchange* exchange_ = nullptr;
  size_t bytes_sent_ = 0;
  std::string answer_;
};

}  // namespace clserve
