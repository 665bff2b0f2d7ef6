package io.clserve.worker.opencl;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jocl.CL;
import org.jspecify.annotations.Nullable;

/** Reads a device's properties, with enums and bit fields as words. */
final class DeviceProperties {
  private final Query query;
  private final Map<String, @Nullable Object> values = new TreeMap<>();

  private DeviceProperties(Query query) {
    this.query = query;
  }

  static Map<String, @Nullable Object> read(Query query) {
    var properties = new DeviceProperties(query);
    properties.identity();
    properties.memory();
    properties.execution();
    properties.images();
    return properties.values;
  }

  private void identity() {
    put("name", () -> query.text(CL.CL_DEVICE_NAME));
    put("vendor", () -> query.text(CL.CL_DEVICE_VENDOR));
    put("version", () -> query.text(CL.CL_DEVICE_VERSION));
    put("driver_version", () -> query.text(CL.CL_DRIVER_VERSION));
    put("opencl_c_version", () -> query.text(CL.CL_DEVICE_OPENCL_C_VERSION));
    put("profile", () -> query.text(CL.CL_DEVICE_PROFILE));
    number("vendor_id", CL.CL_DEVICE_VENDOR_ID);
    bits("device_type", CL.CL_DEVICE_TYPE, "default", "cpu", "gpu", "accelerator", "custom");
    flag("available", CL.CL_DEVICE_AVAILABLE);
    flag("compiler_available", CL.CL_DEVICE_COMPILER_AVAILABLE);
    flag("linker_available", CL.CL_DEVICE_LINKER_AVAILABLE);
  }

  @SuppressWarnings("deprecation") // OpenCL 2.0 deprecated two of these, and drivers still answer.
  private void memory() {
    number("address_bits", CL.CL_DEVICE_ADDRESS_BITS);
    flag("endian_little", CL.CL_DEVICE_ENDIAN_LITTLE);
    flag("error_correction_support", CL.CL_DEVICE_ERROR_CORRECTION_SUPPORT);
    flag("host_unified_memory", CL.CL_DEVICE_HOST_UNIFIED_MEMORY);
    number("global_mem_size", CL.CL_DEVICE_GLOBAL_MEM_SIZE);
    number("global_mem_cache_size", CL.CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
    word(
        "global_mem_cache_type",
        CL.CL_DEVICE_GLOBAL_MEM_CACHE_TYPE,
        "none",
        "read_only_cache",
        "read_write_cache");
    number("global_mem_cacheline_size", CL.CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE);
    number("local_mem_size", CL.CL_DEVICE_LOCAL_MEM_SIZE);
    word("local_mem_type", CL.CL_DEVICE_LOCAL_MEM_TYPE, "none", "local", "global");
    number("max_constant_args", CL.CL_DEVICE_MAX_CONSTANT_ARGS);
    number("max_constant_buffer_size", CL.CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
    number("max_mem_alloc_size", CL.CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    number("mem_base_addr_align", CL.CL_DEVICE_MEM_BASE_ADDR_ALIGN);
    number("min_data_type_align_size", CL.CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE);
  }

  private void execution() {
    bits("execution_capabilities", CL.CL_DEVICE_EXECUTION_CAPABILITIES, "kernel", "native_kernel");
    number("max_clock_frequency", CL.CL_DEVICE_MAX_CLOCK_FREQUENCY);
    number("max_compute_units", CL.CL_DEVICE_MAX_COMPUTE_UNITS);
    number("max_parameter_size", CL.CL_DEVICE_MAX_PARAMETER_SIZE);
    number("max_work_group_size", CL.CL_DEVICE_MAX_WORK_GROUP_SIZE);
    number("max_work_item_dimensions", CL.CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS);
    put("max_work_item_sizes", () -> query.sizes(CL.CL_DEVICE_MAX_WORK_ITEM_SIZES));
    bits(
        "partition_affinity_domain",
        CL.CL_DEVICE_PARTITION_AFFINITY_DOMAIN,
        "numa",
        "l4_cache",
        "l3_cache",
        "l2_cache",
        "l1_cache",
        "next_partitionable");
    number("partition_max_sub_devices", CL.CL_DEVICE_PARTITION_MAX_SUB_DEVICES);
    flag("preferred_interop_user_sync", CL.CL_DEVICE_PREFERRED_INTEROP_USER_SYNC);
    number("printf_buffer_size", CL.CL_DEVICE_PRINTF_BUFFER_SIZE);
    number("profiling_timer_resolution", CL.CL_DEVICE_PROFILING_TIMER_RESOLUTION);
    // The names of these six types are consecutive in both families.
    List<String> types = List.of("char", "short", "int", "long", "float", "double");
    for (int i = 0; i < types.size(); i++) {
      number(
          "preferred_vector_width_" + types.get(i), CL.CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR + i);
      number("native_vector_width_" + types.get(i), CL.CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR + i);
    }
    number("preferred_vector_width_half", CL.CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF);
    number("native_vector_width_half", CL.CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF);
  }

  private void images() {
    flag("image_support", CL.CL_DEVICE_IMAGE_SUPPORT);
    number("image2d_max_height", CL.CL_DEVICE_IMAGE2D_MAX_HEIGHT);
    number("image2d_max_width", CL.CL_DEVICE_IMAGE2D_MAX_WIDTH);
    number("image3d_max_depth", CL.CL_DEVICE_IMAGE3D_MAX_DEPTH);
    number("image3d_max_height", CL.CL_DEVICE_IMAGE3D_MAX_HEIGHT);
    number("image3d_max_width", CL.CL_DEVICE_IMAGE3D_MAX_WIDTH);
    number("image_max_array_size", CL.CL_DEVICE_IMAGE_MAX_ARRAY_SIZE);
    number("image_max_buffer_size", CL.CL_DEVICE_IMAGE_MAX_BUFFER_SIZE);
    number("max_read_image_args", CL.CL_DEVICE_MAX_READ_IMAGE_ARGS);
    number("max_write_image_args", CL.CL_DEVICE_MAX_WRITE_IMAGE_ARGS);
    number("max_samplers", CL.CL_DEVICE_MAX_SAMPLERS);
  }

  private void number(String property, int name) {
    put(property, () -> query.number(name));
  }

  private void flag(String property, int name) {
    put(property, () -> query.number(name) != 0);
  }

  private void word(String property, int name, String... words) {
    put(
        property,
        () -> {
          long value = query.number(name);
          return value < words.length ? words[(int) value] : Long.toString(value);
        });
  }

  private void bits(String property, int name, String... words) {
    put(
        property,
        () -> {
          long value = query.number(name);
          return IntStream.range(0, words.length)
              .filter(bit -> (value >> bit & 1) != 0)
              .mapToObj(bit -> words[bit])
              .toList();
        });
  }

  private void put(String property, Supplier<Object> value) {
    values.put(property, Query.optional(value));
  }
}
