package io.clserve.worker.opencl;

import io.clserve.shared.model.Sampling;
import org.jocl.CL;
import org.jocl.cl_sampler;

/** A sampler. */
public final class Sampler extends Handle<cl_sampler> {
  public Sampler(Context context, Sampling sampling) {
    super(create(context, sampling), "clReleaseSampler", CL::clReleaseSampler);
  }

  @SuppressWarnings("deprecation") // Its successor needs OpenCL 2.0.
  private static cl_sampler create(Context context, Sampling sampling) {
    int addressing =
        switch (sampling.addressing()) {
          case NONE -> CL.CL_ADDRESS_NONE;
          case CLAMP_TO_EDGE -> CL.CL_ADDRESS_CLAMP_TO_EDGE;
          case CLAMP -> CL.CL_ADDRESS_CLAMP;
          case REPEAT -> CL.CL_ADDRESS_REPEAT;
          case MIRRORED_REPEAT -> CL.CL_ADDRESS_MIRRORED_REPEAT;
        };
    int filter =
        sampling.filter() == Sampling.Filter.LINEAR ? CL.CL_FILTER_LINEAR : CL.CL_FILTER_NEAREST;
    return ClException.create(
        "clCreateSampler",
        status ->
            CL.clCreateSampler(
                context.handle(), sampling.normalized(), addressing, filter, status));
  }
}
