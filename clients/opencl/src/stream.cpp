#include "stream.h"

#include <algorithm>
#include <set>

#include "error.h"

namespace clserve {
namespace {

// How long an operation waits for others to join it, if the program does not flush.
constexpr milliseconds kLinger{5};
constexpr size_t kMaxBacklogBytes = 32 << 20;

auto* open_streams = new std::set<std::shared_ptr<Stream>>;

size_t memory_of(const Operation& operation) {
  return sizeof operation + operation.fields.text().size() +
         (operation.copy ? operation.host.bytes() : 0);
}

void print(const std::string& text) {
  if (text.empty()) return;
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

}  // namespace

Stream::Stream(const std::string& device_id, const Reporter& report)
    : remote_(device_id), report_(report) {}

std::shared_ptr<Stream> Stream::open(const std::string& device_id, const Reporter& report) {
  std::shared_ptr<Stream> stream;
  {
    Unlocked unlocked;
    stream = std::make_shared<Stream>(device_id, report);
  }
  open_streams->insert(stream);
  start_thread([stream] { stream->send_in_background(); });
  start_thread([stream] {
    stream->remote_.keep_alive();
    Lock lock;
    stream->background_work_.notify();
  });
  return stream;
}

void Stream::close() {
  if (is_closed_.exchange(true)) return;
  background_work_.notify();
  open_streams->erase(shared_from_this());
  defer([stream = shared_from_this()] { stream->remote_.close(); });
}

void Stream::close_all() {
  {
    Lock lock;
    // Kept for good: the TLS library is about to shut down, and could no longer close a connection.
    static auto* kept = new auto(*open_streams);
    for (const auto& stream : *kept) stream->close();
  }
  Lock lock;
  await_threads(Clock::now() + std::chrono::seconds(2));
}

void Stream::forget_all() { open_streams = new std::set<std::shared_ptr<Stream>>; }

Stream::Position Stream::append(Operation operation) {
  downloads_ += operation.direction == Direction::kDownload;
  backlog_bytes_ += memory_of(operations_.emplace_back(std::move(operation)));
  if (std::exchange(background_is_idle_, false)) background_work_.notify();
  return ++appended_;
}

void Stream::flush() {
  if (std::exchange(flushed_, appended_) < appended_ && !sender_) background_work_.notify();
}

void Stream::await(Position position) {
  flushed_ = std::max(flushed_, position);
  while (finished_ < position) {
    if (sender_) {
      // The context's callback would wait for the batch that it is told of.
      require(sender_ != std::this_thread::get_id(), CL_INVALID_OPERATION);
      batch_ended_.wait();
    } else {
      send_batch();
    }
  }
}

void Stream::limit_backlog() {
  if (backlog_bytes_ > kMaxBacklogBytes) drain();
}

Json Stream::build(const Json& request) {
  {
    Unlocked unlocked;
    try {
      return remote_.build(request);
    } catch (const RequestError& error) {
      if (!remote_.is_lost()) {
        report_(std::string("A build failed. ") + error.what());
        // As when the compiler refuses it, so that the cause is in the log.
        if (error.status != 0) return Json::object({{"log", Json::of(error.what())}});
      }
    }
  }
  // An empty batch reports the loss.
  if (remote_.is_lost()) await(append({}));
  throw Error{CL_OUT_OF_RESOURCES};
}

void Stream::send_in_background() {
  for (Position seen = 0;;) {
    Lock lock;
    if (is_closed_) return;
    if (has_work() && !sender_) {
      send_batch();
    } else if (seen == appended_ && flushed_ == appended_) {
      background_is_idle_ = true;
      background_work_.wait();
    } else {
      // It polls while the program is busy, since to wake it would slow each small call.
      seen = appended_;
      if (!background_work_.wait_until(Clock::now() + kLinger)) flushed_ = std::max(flushed_, seen);
    }
  }
}

void Stream::send_batch() {
  Batch batch(remote_.limits());
  size_t count = 0;
  while (finished_ + count < flushed_ && batch.add(operations_[count])) count++;
  sender_ = std::this_thread::get_id();
  if (!is_lost_ && (batch.has_commands() || remote_.is_lost())) run(batch);
  for (size_t i = 0; i < count; i++) {
    Operation operation = std::move(operations_.front());
    operations_.pop_front();
    finished_++;
    backlog_bytes_ -= memory_of(operation);
    downloads_ -= operation.direction == Direction::kDownload;
    if (is_lost_) batch.outcomes[i] = {CL_OUT_OF_RESOURCES};
    if (operation.on_finished) operation.on_finished(batch.outcomes[i]);
  }
  sender_.reset();
  batch_ended_.notify();
  if (has_work()) background_work_.notify();
}

// The program gets the text and the causes before any of the batch's commands ends.
void Stream::run(Batch& batch) {
  bool failed = false;
  {
    Unlocked unlocked;
    try {
      remote_.run(batch);
      print(batch.printed);
      if (batch.printed_is_cut) say("The kernels printed more than the server keeps.");
      if (!batch.first_failure.empty() && !is_closed_) report_(batch.first_failure);
    } catch (const std::exception& error) {
      failed = true;
      auto* refusal = dynamic_cast<const RequestError*>(&error);
      if (refusal) print(refusal->problem["stdout"].text());
      if (!is_closed_) report_(std::string("The context is lost. ") + error.what());
    }
  }
  is_lost_ = failed;
}

}  // namespace clserve
