#include "remote_context.h"

#include <algorithm>
#include <charconv>

namespace clserve {
namespace {

using namespace std::chrono_literals;

constexpr milliseconds kOpenTimeout = 60s;
constexpr milliseconds kCloseTimeout = 2s;
constexpr milliseconds kBusyPatience = 60s;
constexpr milliseconds kRetryPause = 250ms;
// Below the server's own limits. A piece of this size stays in the processor's cache.
constexpr BatchLimits kPreferredLimits = {4096, 1 << 20, 8 << 20};

bool says_context_is_gone(const RequestError& error) {
  return error.status == 404 || error.status == 410;
}

Json open_request(const std::string& device_id) {
  Json request = Json::object({{"version", Json::of(1)}, {"device", Json::of(device_id)}});
  std::string timeout = variable("CLSERVE_TIMEOUT_MS");
  if (timeout.empty()) return request;
  uint32_t number = 0;
  const char* end = timeout.data() + timeout.size();
  if (std::from_chars(timeout.data(), end, number).ptr != end || number == 0) {
    throw RequestError("CLSERVE_TIMEOUT_MS must be a number above 0, but is '" + timeout + "'.");
  }
  request.set("timeoutMs", Json::of(number));
  return request;
}

size_t positive(const Json& answer, const char* field) {
  if (answer[field].number() > 0) return answer[field].number();
  throw RequestError(std::string("The server's answer lacks ") + field + ".");
}

}  // namespace

RemoteContext::RemoteContext(const std::string& device_id) {
  Json answer = batches_.request("POST", "/v1/contexts", open_request(device_id), kOpenTimeout);
  path_ = "/v1/contexts/" + answer["id"].text();
  limits_ = {std::min(positive(answer, "maxCommands"), kPreferredLimits.commands),
             std::min(positive(answer, "maxCommandBytes"), kPreferredLimits.json_bytes),
             std::min(positive(answer, "maxBatchBytes"), kPreferredLimits.data_bytes)};
  heartbeat_ = milliseconds(positive(answer, "heartbeatMs"));
  expiry_ = milliseconds(positive(answer, "expiryMs"));
}

// Repeats a request while the server says that it is busy, and that nothing ran.
template <typename Request>
auto RemoteContext::until_accepted(Request request) {
  for (auto deadline = Clock::now() + kBusyPatience; !is_lost(); pause(kRetryPause)) {
    try {
      return request();
    } catch (const RequestError& error) {
      if (is_lost() && error.status == 0) break;
      if ((error.status != 429 && error.status != 503) || Clock::now() > deadline) throw;
    }
  }
  throw RequestError(cause_of_loss());
}

void RemoteContext::run(Batch& batch) {
  try {
    batch.seal(++sequence_);
    until_accepted([&] { batches_.post(path_ + "/batches", batch); });
    batch.parse_answer();
  } catch (const std::exception& error) {
    lose(error.what());
    throw;
  }
}

Json RemoteContext::build(const Json& request) {
  try {
    Connection connection(&is_lost_);
    return until_accepted([&] {
      return connection.request("POST", path_ + "/programs", request, Connection::kNoTimeout);
    });
  } catch (const RequestError& error) {
    if (says_context_is_gone(error)) lose(error.what());
    throw;
  }
}

void RemoteContext::keep_alive() {
  Connection connection(&is_lost_);
  auto deadline = Clock::now() + expiry_;
  for (milliseconds wait = heartbeat_; pause(wait);) {
    // A program that was suspended still gets to ask.
    auto left = std::max(std::chrono::ceil<milliseconds>(deadline - Clock::now()), 1000ms);
    try {
      connection.request("POST", path_ + "/heartbeat", {}, left);
      deadline = Clock::now() + expiry_;
      wait = heartbeat_;
    } catch (const RequestError& error) {
      // The batch that ended it may be getting a fuller answer.
      if (says_context_is_gone(error)) pause(1s);
      if (says_context_is_gone(error) || Clock::now() + kRetryPause >= deadline) lose(error.what());
      wait = kRetryPause;
    }
  }
}

void RemoteContext::close() {
  lose("The context was closed.");
  try {
    Connection().request("DELETE", path_, {}, kCloseTimeout);
  } catch (const std::exception&) {
    // With no heartbeats, it expires.
  }
}

std::string RemoteContext::cause_of_loss() {
  std::lock_guard guard(mutex_);
  return cause_;
}

void RemoteContext::lose(const std::string& cause) {
  std::lock_guard guard(mutex_);
  if (is_lost_) return;
  cause_ = cause;
  is_lost_ = true;
  lost_.notify_all();
}

bool RemoteContext::pause(milliseconds time) {
  std::unique_lock guard(mutex_);
  return !lost_.wait_for(guard, time, [this] { return is_lost(); });
}

}  // namespace clserve
