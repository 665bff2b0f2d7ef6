package io.clserve.worker.opencl;

import java.util.List;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.Sizeof;
import org.jocl.cl_device_id;
import org.jocl.cl_program;

/** A program of a context. */
public final class Program extends Handle<cl_program> {
  private final Context context;
  private final Query query;

  private Program(Context context, cl_program handle) {
    super(handle, "clReleaseProgram", CL::clReleaseProgram);
    this.context = context;
    this.query =
        new Query(
            "clGetProgramInfo",
            (name, size, value, returned) ->
                CL.clGetProgramInfo(handle(), name, size, value, returned));
  }

  public static Program fromSource(Context context, String source) {
    return new Program(
        context,
        ClException.create(
            "clCreateProgramWithSource",
            status ->
                CL.clCreateProgramWithSource(
                    context.handle(), 1, new String[] {source}, null, status)));
  }

  /** For a context of one device. */
  public static Program fromBinary(Context context, byte[] binary) {
    cl_device_id[] device = {context.devices().getFirst().id()};
    return new Program(
        context,
        ClException.create(
            "clCreateProgramWithBinary",
            status ->
                CL.clCreateProgramWithBinary(
                    context.handle(),
                    1,
                    device,
                    new long[] {binary.length},
                    new byte[][] {binary},
                    null,
                    status)));
  }

  public void build(String options) {
    ClException.check("clBuildProgram", CL.clBuildProgram(handle(), 0, null, options, null, null));
  }

  /** Makes it an object that can be linked. */
  public void compile(String options) {
    ClException.check(
        "clCompileProgram",
        CL.clCompileProgram(handle(), 0, null, options, 0, null, null, null, null));
  }

  /** Links objects. The message of a failure ends with the linker's log, if there is one. */
  public static Program link(Context context, List<Program> objects, String options) {
    cl_program[] inputs = objects.stream().map(Program::handle).toArray(cl_program[]::new);
    var status = new int[1];
    cl_program linked =
        CL.clLinkProgram(
            context.handle(), 0, null, options, inputs.length, inputs, null, null, status);
    if (status[0] == CL.CL_SUCCESS) {
      return new Program(context, linked);
    }
    var failure = new ClException("clLinkProgram", status[0]);
    if (linked == null || linked.getNativePointer() == 0) {
      throw failure;
    }
    try (var failed = new Program(context, linked)) {
      throw new ClException(
          status[0], failure.getMessage() + "\n" + failed.log(context.devices().getFirst()));
    }
  }

  public List<Device> devices() {
    return context.devices();
  }

  public String log(Device device) {
    return new Query(
            "clGetProgramBuildInfo",
            (name, size, value, returned) ->
                CL.clGetProgramBuildInfo(handle(), device.id(), name, size, value, returned))
        .text(CL.CL_PROGRAM_BUILD_LOG);
  }

  /** For a context of one device. */
  public byte[] binary() {
    var binary = new byte[Math.toIntExact(query.number(CL.CL_PROGRAM_BINARY_SIZES))];
    ClException.check(
        "clGetProgramInfo",
        CL.clGetProgramInfo(
            handle(),
            CL.CL_PROGRAM_BINARIES,
            Sizeof.POINTER,
            Pointer.to(Pointer.to(binary)),
            null));
    return binary;
  }

  public List<String> kernelNames() {
    return query.number(CL.CL_PROGRAM_NUM_KERNELS) == 0
        ? List.of()
        : List.of(query.text(CL.CL_PROGRAM_KERNEL_NAMES).split(";"));
  }

  /** A new kernel, which belongs to the calling thread. */
  public Kernel kernel(String name) {
    return new Kernel(
        this,
        name,
        ClException.create("clCreateKernel", status -> CL.clCreateKernel(handle(), name, status)));
  }
}
