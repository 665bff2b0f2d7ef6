#include "sampler.h"

namespace clserve {
namespace {

cl_sampler create_sampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
                          cl_filter_mode filter) {
  return Sampler::create(Context::from(context), normalized, addressing, filter)->retained_handle();
}

cl_sampler create_sampler_with_properties(cl_context context, const cl_sampler_properties* given) {
  auto list = property_list(given, CL_INVALID_VALUE);
  std::map<cl_sampler_properties, cl_sampler_properties> values = {
      {CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE},
      {CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP},
      {CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST}};
  for (size_t i = 0; i + 1 < list.size(); i += 2) {
    require(values.contains(list[i]), CL_INVALID_VALUE);
    values[list[i]] = list[i + 1];
  }
  Ref sampler = Sampler::create(Context::from(context), values[CL_SAMPLER_NORMALIZED_COORDS],
                                values[CL_SAMPLER_ADDRESSING_MODE], values[CL_SAMPLER_FILTER_MODE]);
  sampler->properties = list;
  return sampler->retained_handle();
}

Info sampler_info(cl_sampler handle, cl_sampler_info query) {
  Sampler& sampler = Sampler::from(handle);
  switch (query) {
    case CL_SAMPLER_REFERENCE_COUNT:
      return Info::of(sampler.references());
    case CL_SAMPLER_CONTEXT:
      return Info::of(sampler.context->handle());
    case CL_SAMPLER_NORMALIZED_COORDS:
      return Info::of<cl_bool>(sampler.is_normalized);
    case CL_SAMPLER_ADDRESSING_MODE:
      return Info::of(sampler.addressing);
    case CL_SAMPLER_FILTER_MODE:
      return Info::of(sampler.filter);
    case CL_SAMPLER_PROPERTIES:
      return Info::list(sampler.properties);
  }
  throw Error{CL_INVALID_VALUE};
}

}  // namespace

Sampler::Sampler(Context& its_context, bool normalized, cl_addressing_mode addressing_mode,
                 cl_filter_mode filter_mode)
    : context(its_context),
      is_normalized(normalized),
      addressing(addressing_mode),
      filter(filter_mode) {
  require(context->device.number(CL_DEVICE_IMAGE_SUPPORT), CL_INVALID_OPERATION);
  require(addressing >= CL_ADDRESS_NONE && addressing <= CL_ADDRESS_MIRRORED_REPEAT,
          CL_INVALID_VALUE);
  require(filter == CL_FILTER_NEAREST || filter == CL_FILTER_LINEAR, CL_INVALID_VALUE);
  context->require_not_lost();
  Fields creation("sampler");
  creation.number("id", id).json("normalized", is_normalized ? "true" : "false");
  context->stream->append({creation.number("addressing", addressing).number("filter", filter)});
}

void add_sampler_entries(cl_icd_dispatch& table) {
  table.clCreateSampler = entry<create_sampler>;
  table.clCreateSamplerWithProperties = entry<create_sampler_with_properties>;
  table.clRetainSampler = entry<Sampler::retain>;
  table.clReleaseSampler = entry<Sampler::release>;
  table.clGetSamplerInfo = entry<sampler_info>;
}

}  // namespace clserve
