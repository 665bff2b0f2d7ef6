package io.clserve.server.functions;

import io.clserve.server.buffers.Buffers;
import io.clserve.server.devices.Selector;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.Encoding;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a caller sends to a function. Where a field is null, the function's own applies.
 *
 * @param args its inputs and params
 */
public record FunctionCall(
    Map<String, ArgumentValue> args,
    @Nullable List<String> outputs,
    List<String> keep,
    @Nullable Encoding encoding,
    @Nullable Selector device,
    @Nullable Duration timeout,
    @Nullable Boolean stopsOnTimeout,
    @Nullable Boolean timed) {
  static final FunctionCall PLAIN =
      new FunctionCall(Map.of(), null, List.of(), null, null, null, null, null);

  /** The ids of the resident buffers that place it, each with an argument that names it. */
  public Map<String, String> residentIds() {
    var arguments = new LinkedHashMap<String, String>();
    String deviceId = device == null ? null : device.id();
    if (deviceId != null && Buffers.isId(deviceId)) {
      arguments.put(deviceId, "device");
    }
    args.forEach(
        (name, value) -> {
          if (value.buffer() != null && Buffers.isId(value.buffer())) {
            arguments.putIfAbsent(value.buffer(), name);
          }
        });
    return arguments;
  }
}
