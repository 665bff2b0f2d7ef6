#pragma once

#include <vector>

#include "context.h"

namespace clserve {

class Sampler : public Object<Sampler, cl_sampler, CL_INVALID_SAMPLER> {
 public:
  Sampler(Context& its_context, bool normalized, cl_addressing_mode addressing_mode,
          cl_filter_mode filter_mode);
  ~Sampler() { context->release_on_server(id); }

  const Ref<Context> context;
  const uint64_t id = context->new_id();
  const bool is_normalized;
  const cl_addressing_mode addressing;
  const cl_filter_mode filter;
  std::vector<cl_sampler_properties> properties;
};

}  // namespace clserve
