package io.clserve.worker.opencl;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNullElse;

import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.KernelInfo;
import io.clserve.shared.model.Parameter;
import io.clserve.shared.protocol.ContextReply;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.stream.IntStream;
import org.jocl.CL;
import org.jocl.NativePointerObject;
import org.jocl.Sizeof;
import org.jocl.cl_kernel;

/**
 * A kernel. OpenCL keeps its arguments in the object, so only the thread that created it may use
 * it.
 */
public final class Kernel extends Handle<cl_kernel> {
  private final Thread owner = Thread.currentThread();
  private final Program program;
  private final String name;

  Kernel(Program program, String name, cl_kernel handle) {
    super(handle, "clReleaseKernel", CL::clReleaseKernel);
    this.program = program;
    this.name = name;
  }

  @Override
  cl_kernel handle() {
    if (!Thread.currentThread().equals(owner)) {
      throw new WrongThreadException("Kernel " + name + " belongs to " + owner);
    }
    return super.handle();
  }

  public Program program() {
    return program;
  }

  public List<Device> devices() {
    return program.devices();
  }

  /**
   * Its parameters, typedefs unresolved. The program must be built with {@code
   * -cl-kernel-arg-info}.
   */
  public List<Parameter> parameters() {
    return IntStream.range(0, parameterCount()).mapToObj(this::parameter).toList();
  }

  public int parameterCount() {
    return (int) query().number(CL.CL_KERNEL_NUM_ARGS);
  }

  public ContextReply.KernelTraits traits() {
    return new ContextReply.KernelTraits(
        requireNonNullElse(Query.optional(() -> query().text(CL.CL_KERNEL_ATTRIBUTES)), ""),
        Query.optional(
            () -> IntStream.range(0, parameterCount()).mapToObj(this::qualifiers).toList()));
  }

  private ContextReply.Qualifiers qualifiers(int index) {
    Query query = parameterQuery(index);
    return new ContextReply.Qualifiers(
        query.number(CL.CL_KERNEL_ARG_ACCESS_QUALIFIER),
        query.number(CL.CL_KERNEL_ARG_TYPE_QUALIFIER));
  }

  private Query query() {
    return new Query(
        "clGetKernelInfo",
        (what, size, value, returned) -> CL.clGetKernelInfo(handle(), what, size, value, returned));
  }

  private Query parameterQuery(int index) {
    return new Query(
        "clGetKernelArgInfo",
        (what, size, value, returned) ->
            CL.clGetKernelArgInfo(handle(), index, what, size, value, returned));
  }

  /** Its signature, and its work-group limits on a device. */
  public KernelInfo info(Device device) {
    var query =
        new Query(
            "clGetKernelWorkGroupInfo",
            (what, size, value, returned) ->
                CL.clGetKernelWorkGroupInfo(handle(), device.id(), what, size, value, returned));
    List<Long> required = query.sizes(CL.CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    return new KernelInfo(
        name,
        name,
        parameters(),
        query.number(CL.CL_KERNEL_WORK_GROUP_SIZE),
        query.number(CL.CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE),
        required.contains(0L) ? List.of() : required,
        query.number(CL.CL_KERNEL_LOCAL_MEM_SIZE),
        query.number(CL.CL_KERNEL_PRIVATE_MEM_SIZE));
  }

  private Parameter parameter(int index) {
    Query query = parameterQuery(index);
    String type = query.text(CL.CL_KERNEL_ARG_TYPE_NAME);
    long access = query.number(CL.CL_KERNEL_ARG_ACCESS_QUALIFIER);
    Parameter.Space space =
        switch ((int) query.number(CL.CL_KERNEL_ARG_ADDRESS_QUALIFIER)) {
          case CL.CL_KERNEL_ARG_ADDRESS_GLOBAL -> Parameter.Space.GLOBAL;
          case CL.CL_KERNEL_ARG_ADDRESS_CONSTANT -> Parameter.Space.CONSTANT;
          case CL.CL_KERNEL_ARG_ADDRESS_LOCAL -> Parameter.Space.LOCAL;
          default -> Parameter.Space.PRIVATE;
        };
    boolean readOnly =
        space == Parameter.Space.CONSTANT
            || access == CL.CL_KERNEL_ARG_ACCESS_READ_ONLY
            || (query.number(CL.CL_KERNEL_ARG_TYPE_QUALIFIER) & CL.CL_KERNEL_ARG_TYPE_CONST) != 0;
    String element = type.replaceFirst("\\s*\\*$", "");
    return new Parameter(
        query.text(CL.CL_KERNEL_ARG_NAME), type, space, readOnly, ElementType.named(element));
  }

  public void setValue(int index, byte[] value) {
    try (var arena = Arena.ofConfined()) {
      set(index, value.length, arena.allocateFrom(JAVA_BYTE, value).address());
    }
  }

  public void setMemory(int index, Memory memory) {
    setHandle(index, memory.handle());
  }

  public void setNull(int index) {
    set(index, Sizeof.cl_mem, 0);
  }

  public void setLocal(int index, long bytes) {
    set(index, bytes, 0);
  }

  public void setSampler(int index, Sampler sampler) {
    setHandle(index, sampler.handle());
  }

  private void setHandle(int index, NativePointerObject object) {
    try (var arena = Arena.ofConfined()) {
      set(
          index,
          Sizeof.POINTER,
          arena.allocateFrom(JAVA_LONG, object.getNativePointer()).address());
    }
  }

  private void set(int index, long bytes, long address) {
    Direct.setArgument(handle().getNativePointer(), index, bytes, address);
  }
}
