// A context on the server. Nothing here needs the driver's lock, and most of it blocks.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string>

#include "batch.h"
#include "threads.h"

namespace clserve {

class RemoteContext {
 public:
  // Throws RequestError, as do `run` and `build`.
  explicit RemoteContext(const std::string& device_id);

  const BatchLimits& limits() const { return limits_; }

  // One at a time. If it throws, the context is lost.
  void run(Batch& batch);
  Json build(const Json& request);
  // Sends heartbeats until the context is lost or closed.
  void keep_alive();
  // Ends all requests, and frees the context on the server.
  void close();

  bool is_lost() const { return is_lost_; }
  std::string cause_of_loss();

 private:
  void lose(const std::string& cause);
  // False if the context was lost meanwhile.
  bool pause(milliseconds time);
  template <typename Request>
  auto until_accepted(Request request);

  std::atomic<bool> is_lost_ = false;
  Connection batches_{&is_lost_};
  uint64_t sequence_ = 0;
  std::string path_;
  BatchLimits limits_{};
  milliseconds heartbeat_{};
  milliseconds expiry_{};

  std::mutex mutex_;
  std::condition_variable lost_;
  std::string cause_;
};

}  // namespace clserve
