// Operations that travel as one request. Their data goes straight from and to the program's memory.
#pragma once

#include <string>
#include <vector>

#include "http.h"
#include "operation.h"

namespace clserve {

struct BatchLimits {
  size_t commands;
  size_t json_bytes;
  // In each direction.
  size_t data_bytes;
};

class Batch : public Exchange {
 public:
  explicit Batch(const BatchLimits& limits) : limits_(limits) {}

  // False if it must wait for the next batch. It must outlive this one.
  bool add(const Operation& operation);
  bool has_commands() const { return !commands_.empty(); }
  void seal(uint64_t sequence);

  size_t request_bytes() const override { return frame_.size() + uploads_.bytes; }
  void read_request(size_t offset, char* to, size_t bytes) const override;
  bool write_answer(std::string_view next) override;
  // Throws RequestError unless the whole answer has come.
  void parse_answer();

  // One for each operation that was added.
  std::vector<Outcome> outcomes;
  std::string first_failure;
  std::string printed;
  bool printed_is_cut = false;

 private:
  // Regions, one after another.
  struct Data {
    std::vector<const HostRegion*> regions;
    std::vector<size_t> ends;
    size_t bytes = 0;

    template <typename Copy>
    void for_range(size_t offset, size_t count, Copy copy) const;
  };

  size_t answer_frame_bytes() const;
  Outcome& outcome_of(const Json& command);

  BatchLimits limits_;
  // For each command that is sent, its index in `outcomes`.
  std::vector<size_t> commands_;
  std::string frame_;
  Data uploads_;
  Data downloads_;
  std::string answer_frame_;
  size_t downloaded_bytes_ = 0;
};

}  // namespace clserve
