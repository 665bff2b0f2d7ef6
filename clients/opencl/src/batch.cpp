#include "batch.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace clserve {
namespace {

static_assert(std::endian::native == std::endian::little && sizeof(size_t) == 8,
              "Device information and data cross the wire as they lie in memory");

constexpr size_t kLengthBytes = 8;
// Room for what surrounds the commands.
constexpr size_t kEnvelopeBytes = 64;
constexpr size_t kMaxAnswerJsonBytes = 256 << 20;

RequestError malformed_answer() { return RequestError("The server's answer is malformed."); }

}  // namespace

// Calls copy(region, offset in it, bytes before it, bytes) for each region in the range.
template <typename Copy>
void Batch::Data::for_range(size_t offset, size_t count, Copy copy) const {
  size_t index = std::upper_bound(ends.begin(), ends.end(), offset) - ends.begin();
  for (size_t done = 0; done < count; index++) {
    size_t left = ends[index] - offset - done, part = std::min(left, count - done);
    copy(*regions[index], regions[index]->bytes() - left, done, part);
    done += part;
  }
}

bool Batch::add(const Operation& operation) {
  const std::string& json = operation.fields.text();
  const HostRegion& host = operation.host;
  Data& data = operation.direction == Direction::kUpload ? uploads_ : downloads_;
  if (has_commands() && !json.empty()) {
    if (commands_.size() >= limits_.commands || data.bytes + host.bytes() > limits_.data_bytes ||
        frame_.size() + json.size() + kEnvelopeBytes > limits_.json_bytes) {
      return false;
    }
    // An upload must see what an earlier download puts in the same memory.
    auto is_its_source = [&](const HostRegion* target) { return target->may_overlap(host); };
    if (&data == &uploads_ && host.bytes() > 0 &&
        std::any_of(downloads_.regions.begin(), downloads_.regions.end(), is_its_source)) {
      return false;
    }
  }
  if (!json.empty()) {
    frame_.append(has_commands() ? ",{" : "{").append(json) += '}';
    commands_.push_back(outcomes.size());
  }
  if (host.bytes() > 0) {
    data.regions.push_back(&host);
    data.ends.push_back(data.bytes += host.bytes());
  }
  outcomes.emplace_back();
  return true;
}

void Batch::seal(uint64_t sequence) {
  frame_ = "{\"sequence\":" + std::to_string(sequence) + ",\"commands\":[" + frame_ + "]}";
  uint64_t length = frame_.size();
  frame_.insert(0, reinterpret_cast<const char*>(&length), kLengthBytes);
}

void Batch::read_request(size_t offset, char* to, size_t bytes) const {
  size_t head = offset < frame_.size() ? frame_.copy(to, bytes, offset) : 0;
  if (head == bytes) return;
  uploads_.for_range(offset + head - frame_.size(), bytes - head,
                     [&](const HostRegion& region, size_t at, size_t done, size_t count) {
                       region.gather(at, to + head + done, count);
                     });
}

// As far as it is known yet.
size_t Batch::answer_frame_bytes() const {
  uint64_t length = 0;
  if (answer_frame_.size() >= kLengthBytes)
    std::memcpy(&length, answer_frame_.data(), kLengthBytes);
  return kLengthBytes + std::min(length, kMaxAnswerJsonBytes);
}

bool Batch::write_answer(std::string_view next) {
  while (!next.empty() && answer_frame_.size() < answer_frame_bytes()) {
    std::string_view part = next.substr(0, answer_frame_bytes() - answer_frame_.size());
    answer_frame_ += part;
    next.remove_prefix(part.size());
  }
  if (next.size() > downloads_.bytes - downloaded_bytes_) return false;
  downloads_.for_range(downloaded_bytes_, next.size(),
                       [&](const HostRegion& region, size_t at, size_t done, size_t count) {
                         region.scatter(at, next.data() + done, count);
                       });
  downloaded_bytes_ += next.size();
  return true;
}

Outcome& Batch::outcome_of(const Json& command) {
  auto index = static_cast<size_t>(command.number());
  if (index >= commands_.size()) throw malformed_answer();
  return outcomes[commands_[index]];
}

void Batch::parse_answer() {
  if (answer_frame_.size() < answer_frame_bytes() || downloaded_bytes_ < downloads_.bytes) {
    throw malformed_answer();
  }
  Json answer = Json::parse(std::string_view(answer_frame_).substr(kLengthBytes));
  if (!answer) throw malformed_answer();
  for (const Json& failure : answer["failures"].items()) {
    auto status = static_cast<cl_int>(failure["status"].number());
    outcome_of(failure["command"]).status = status < 0 ? status : CL_OUT_OF_RESOURCES;
    if (first_failure.empty()) first_failure = failure["message"].text();
  }
  for (const Json& row : answer["times"].items()) {
    Times& times = outcome_of(row.at(0)).times.emplace();
    for (size_t i = 0; i < times.size(); i++) times[i] = row.at(i + 1).number();
  }
  printed = answer["stdout"].text();
  printed_is_cut = static_cast<bool>(answer["stdoutCut"]);
}

}  // namespace clserve
