// The operations of a context that are ready to run, from all its queues, in the order they run.
//
// A thread that waits for an operation sends it itself, which saves two switches of thread. A
// background thread sends what is flushed, or has lain for a few milliseconds.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "remote_context.h"
#include "threads.h"

namespace clserve {

class Stream : public std::enable_shared_from_this<Stream> {
 public:
  // Tells the program of a failure. Called without the lock.
  using Reporter = std::function<void(const std::string&)>;
  // Counts operations from 1.
  using Position = uint64_t;

  // Throws RequestError.
  static std::shared_ptr<Stream> open(const std::string& device_id, const Reporter& report);
  // For the program's exit. It closes all, and waits a little for the driver's threads.
  static void close_all();
  // For a forked child, whose streams still belong to its parent.
  static void forget_all();

  Stream(const std::string& device_id, const Reporter& report);

  Position append(Operation operation);
  // Starts to send all, and returns at once.
  void flush();
  void await(Position position);
  void drain() { await(appended_); }
  // Drains if the program is far ahead of the device, which bounds the memory here.
  void limit_backlog();
  // Throws CL_OUT_OF_RESOURCES if the server does not answer.
  Json build(const Json& request);
  void close();

  // It is true only once the program has been told the cause.
  bool is_lost() const { return is_lost_; }
  bool has_downloads() const { return downloads_ > 0; }
  size_t max_transfer_bytes() const { return remote_.limits().data_bytes; }

 private:
  void send_in_background();
  bool has_work() const { return finished_ < flushed_ || (remote_.is_lost() && !is_lost_); }
  void send_batch();
  void run(Batch& batch);

  RemoteContext remote_;
  Reporter report_;
  // From position finished_ + 1 to appended_.
  std::deque<Operation> operations_;
  Position appended_ = 0;
  Position flushed_ = 0;
  Position finished_ = 0;
  size_t backlog_bytes_ = 0;
  size_t downloads_ = 0;
  // The thread that is sending a batch, if any.
  std::optional<std::thread::id> sender_;
  bool is_lost_ = false;
  std::atomic<bool> is_closed_ = false;
  bool background_is_idle_ = false;
  Condition batch_ended_;
  Condition background_work_;
};

}  // namespace clserve
