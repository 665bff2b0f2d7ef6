#include "http.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <cstdlib>

namespace clserve {
namespace {

constexpr long kConnectTimeoutMs = 5'000;
constexpr long kCurlBufferBytes = 512 << 10;
// libcurl sends a body that it is given whole, and that is this small, with the headers.
constexpr size_t kSmallBodyBytes = 60 << 10;
constexpr size_t kMaxJsonAnswerBytes = 256 << 20;

Settings read_settings() {
  std::string url = variable("CLSERVE_URL");
  url.erase(url.find_last_not_of('/') + 1);
  return {url.empty() ? "http://localhost:8080" : url, url.empty(), variable("CLSERVE_KEY"),
          variable("CLSERVE_CA_FILE")};
}

// Heartbeats have a connection of their own, so they miss a firewall that drops only this one.
int configure_socket(void*, curl_socket_t socket, curlsocktype) {
  const unsigned unacknowledged_ms = 60'000;
  setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &unacknowledged_ms, sizeof unacknowledged_ms);
  fcntl(socket, F_SETFD, FD_CLOEXEC);
  return CURL_SOCKOPT_OK;
}

bool is_success(long status) { return status / 100 == 2; }

}  // namespace

std::string variable(const char* name) {
  const char* set = std::getenv(name);
  std::string value = set ? set : "";
  value.erase(value.find_last_not_of(" \t\r\n") + 1);
  return value.erase(0, value.find_first_not_of(" \t\r\n"));
}

const Settings& settings() {
  static const auto* loaded = new Settings(read_settings());
  return *loaded;
}

Connection::Connection(const std::atomic<bool>* abandoned)
    : curl_(curl_easy_init(), curl_easy_cleanup), abandoned_(abandoned) {
  CURL* curl = curl_.get();
  if (!curl) throw std::bad_alloc();
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, kConnectTimeoutMs);
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPIDLE, 10L);
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPINTVL, 5L);
  curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, configure_socket);
  curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, kCurlBufferBytes);
  curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, kCurlBufferBytes);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, error_);
  curl_easy_setopt(curl, CURLOPT_READFUNCTION, on_read);
  curl_easy_setopt(curl, CURLOPT_SEEKFUNCTION, on_seek);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_write);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  for (CURLoption data :
       {CURLOPT_READDATA, CURLOPT_SEEKDATA, CURLOPT_WRITEDATA, CURLOPT_XFERINFODATA}) {
    curl_easy_setopt(curl, data, this);
  }
  if (!settings().ca_file.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, settings().ca_file.c_str());
    curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  }
}

Connection::Headers Connection::headers_for(const char* content_type) {
  const std::string& key = settings().key;
  if (key.find_first_of("\r\n") != std::string::npos) {
    throw RequestError("CLSERVE_KEY has more than one line.");
  }
  // A header with no value keeps libcurl from sending its own.
  curl_slist* list = curl_slist_append(nullptr, "Expect:");
  list = curl_slist_append(list, (std::string("Content-Type: ") + content_type).c_str());
  if (!key.empty()) list = curl_slist_append(list, ("Authorization: Bearer " + key).c_str());
  return {list, curl_slist_free_all};
}

Json Connection::request(const char* method, const std::string& path, const Json& body,
                         std::chrono::milliseconds timeout) {
  std::string text = body ? body.dump() : "";
  set_body(text);
  if (std::string_view(method) != "POST") curl_easy_setopt(curl_.get(), CURLOPT_HTTPGET, 1L);
  exchange_ = nullptr;
  perform(method, path, json_headers_, timeout);
  return Json::parse(answer_);
}

void Connection::post(const std::string& path, Exchange& exchange) {
  size_t bytes = exchange.request_bytes();
  std::string small;
  if (bytes <= kSmallBodyBytes) {
    small.resize(bytes);
    exchange.read_request(0, small.data(), bytes);
    set_body(small);
  } else {
    curl_easy_setopt(curl_.get(), CURLOPT_POSTFIELDS, nullptr);
    curl_easy_setopt(curl_.get(), CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(bytes));
  }
  exchange_ = &exchange;
  perform("POST", path, binary_headers_, kNoTimeout);
}

void Connection::set_body(const std::string& body) {
  curl_easy_setopt(curl_.get(), CURLOPT_POSTFIELDS, body.data());
  curl_easy_setopt(curl_.get(), CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
}

void Connection::perform(const char* method, const std::string& path, const Headers& headers,
                         std::chrono::milliseconds timeout) {
  CURL* curl = curl_.get();
  curl_easy_setopt(curl, CURLOPT_URL, (settings().url + path).c_str());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(timeout.count()));
  bytes_sent_ = 0;
  answer_.clear();
  CURLcode result = curl_easy_perform(curl);
  if (status() >= 300) {
    Json problem = Json::parse(answer_);
    std::string detail = problem["detail"].text();
    if (detail.empty()) detail = "The answer was HTTP " + std::to_string(status()) + ".";
    throw RequestError(detail, status(), problem);
  }
  if (result == CURLE_OK) return;
  std::string cause = *error_ ? error_ : curl_easy_strerror(result);
  if (result == CURLE_PEER_FAILED_VERIFICATION) cause += ". CLSERVE_CA_FILE names whom to trust";
  throw RequestError("The server did not answer: " + cause + ".");
}

long Connection::status() const {
  long code = 0;
  curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &code);
  return code;
}

size_t Connection::on_read(char* to, size_t, size_t capacity, void* self) {
  auto& connection = *static_cast<Connection*>(self);
  size_t bytes = std::min(capacity, connection.exchange_->request_bytes() - connection.bytes_sent_);
  connection.exchange_->read_request(connection.bytes_sent_, to, bytes);
  connection.bytes_sent_ += bytes;
  return bytes;
}

// libcurl sends a request again if a kept connection turns out to be closed.
int Connection::on_seek(void* self, curl_off_t offset, int) {
  static_cast<Connection*>(self)->bytes_sent_ = offset;
  return CURL_SEEKFUNC_OK;
}

size_t Connection::on_write(const char* from, size_t, size_t bytes, void* self) {
  auto& connection = *static_cast<Connection*>(self);
  try {
    if (connection.exchange_ && is_success(connection.status())) {
      return connection.exchange_->write_answer({from, bytes}) ? bytes : 0;
    }
    return connection.answer_.append(from, bytes).size() <= kMaxJsonAnswerBytes ? bytes : 0;
  } catch (const std::bad_alloc&) {
    return 0;
  }
}

int Connection::on_progress(void* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  const std::atomic<bool>* abandoned = static_cast<Connection*>(self)->abandoned_;
  return abandoned && *abandoned;
}

}  // namespace clserve
