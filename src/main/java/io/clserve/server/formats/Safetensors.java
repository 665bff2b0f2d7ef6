package io.clserve.server.formats;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.clserve.shared.model.DType;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Shape;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A safetensors file. Its tensors stay where they are in memory.
 *
 * @param request the text of {@code __metadata__.request}
 */
public record Safetensors(@Nullable String request, Map<String, Content> tensors) {
  public static final String METADATA = "__metadata__";

  private static final Map<String, DType> DTYPES =
      Arrays.stream(DType.values())
          .collect(
              Collectors.toMap(
                  Safetensors::label, dtype -> dtype, (a, _) -> a, LinkedHashMap::new));
  private static final String COMPLEX = "C64";

  private record Entry(String name, String dtype, Shape shape, List<Long> offsets) {}

  private static String label(DType dtype) {
    return dtype == DType.BOOL
        ? "BOOL"
        : (dtype == DType.BFLOAT16
                ? "BF"
                : dtype.isFloat() ? "F" : dtype.isSignedInteger() ? "I" : "U")
            + 8 * dtype.bytes();
  }

  public static Safetensors read(MemorySegment file, long maxHeaderBytes) {
    long headerBytes = file.byteSize() < Long.BYTES ? -1 : file.get(JAVA_LONG_UNALIGNED, 0);
    if (headerBytes < 0 || headerBytes > file.byteSize() - Long.BYTES) {
      throw malformed(
          "its first 8 bytes must give the length of its header, which must lie within its %d bytes"
              .formatted(file.byteSize()));
    }
    Supplier<Problem> tooLarge =
        () -> Problem.tooLarge("The safetensors header", maxHeaderBytes, "bytes", "json-size");
    if (headerBytes > maxHeaderBytes) {
      throw tooLarge.get();
    }
    var request = new ArrayList<String>();
    var entries = new ArrayList<Entry>();
    JsonInput.read(
        file.asSlice(Long.BYTES, headerBytes),
        "safetensors header",
        in -> {
          in.members(
              "safetensors header",
              name -> {
                if (!name.equals(METADATA)) {
                  entries.add(entry(name, in));
                } else if (!in.isNull()) {
                  in.members(
                      name,
                      key -> {
                        if (key.equals("request")) {
                          request.add(in.text(key, maxHeaderBytes, tooLarge));
                        } else {
                          in.skip();
                        }
                      });
                }
              });
          return entries;
        });
    return new Safetensors(
        request.isEmpty() ? null : request.getFirst(),
        tensors(entries, file.asSlice(Long.BYTES + headerBytes)));
  }

  private static Entry entry(String name, JsonInput in) {
    var dtype = new ArrayList<String>();
    var lists = new HashMap<String, List<Long>>();
    in.fields(
        name,
        List.of("dtype", "shape", "data_offsets"),
        field -> {
          if (field.equals("dtype")) {
            dtype.add(in.name(field));
          } else {
            lists.put(field, in.list(() -> in.whole(field, 0)));
          }
        });
    List<Long> shape = lists.get("shape");
    List<Long> offsets = lists.getOrDefault("data_offsets", List.of());
    if (dtype.isEmpty() || shape == null || offsets.size() != 2) {
      throw malformed(
          "tensor %s needs a dtype, a shape and two data_offsets".formatted(Problem.quote(name)));
    }
    return new Entry(name, dtype.getFirst(), new Shape(shape), offsets);
  }

  private static Map<String, Content> tensors(List<Entry> entries, MemorySegment data) {
    entries.sort(
        Comparator.<Entry>comparingLong(entry -> entry.offsets.getFirst())
            .thenComparingLong(entry -> entry.offsets.getLast()));
    var tensors = new LinkedHashMap<String, Content>();
    long end = 0;
    for (Entry entry : entries) {
      boolean complex = entry.dtype.equals(COMPLEX);
      DType dtype = complex ? DType.FLOAT32 : DTYPES.get(entry.dtype);
      if (dtype == null) {
        throw Problem.argument(
            entry.name,
            "has the dtype %s, which is not one of %s."
                .formatted(Problem.quote(entry.dtype), Names.list(DTYPES.keySet())));
      }
      Shape shape = complex ? entry.shape.append(2) : entry.shape;
      long bytes = shape.count() * dtype.bytes();
      if (!entry.offsets.equals(List.of(end, end + bytes)) || end + bytes > data.byteSize()) {
        throw malformed(
            "tensor %s needs bytes %d to %d of the data, but its offsets are %s and the data has %d bytes"
                .formatted(
                    Problem.quote(entry.name), end, end + bytes, entry.offsets, data.byteSize()));
      }
      tensors.put(
          entry.name,
          new Content.Typed(
              new Binary.Plain(data.asSlice(end, bytes)), dtype, shape, false, 0, complex));
      end += bytes;
    }
    if (end != data.byteSize()) {
      throw malformed(
          "its tensors cover %d bytes, but its data has %d".formatted(end, data.byteSize()));
    }
    return tensors;
  }

  private static Problem malformed(String why) {
    return Problem.request("body", "The body is not a valid safetensors file: " + why + ".");
  }

  /** A file of tensors, with a JSON text as {@code __metadata__.response}. */
  public static Download write(Map<String, Tensor> tensors, String response) {
    // Widest first, so that each tensor is aligned.
    List<Map.Entry<String, Tensor>> ordered =
        tensors.entrySet().stream()
            .sorted(Comparator.comparingInt(entry -> -entry.getValue().layout().dtype().bytes()))
            .toList();
    var header = new LinkedHashMap<String, Object>(Map.of(METADATA, Map.of("response", response)));
    long end = 0;
    for (var entry : ordered) {
      Layout layout = entry.getValue().layout();
      long start = end;
      end += entry.getValue().valueBytes();
      header.put(
          entry.getKey(),
          // Sorted, so that a stored result has the same bytes after a restart.
          new TreeMap<>(
              Map.of(
                  "dtype",
                  label(layout.dtype()),
                  "shape",
                  layout.shape().axes(),
                  "data_offsets",
                  List.of(start, end))));
    }
    byte[] json = JsonOutput.MAPPER.writeValueAsBytes(header);
    int padding = -json.length & 7;
    byte[] start =
        ByteBuffer.allocate(Long.BYTES + json.length + padding)
            .order(ByteOrder.LITTLE_ENDIAN)
            .putLong(json.length + (long) padding)
            .put(json)
            .put(" ".repeat(padding).getBytes(US_ASCII))
            .array();
    return new Download(
        start.length + end,
        out -> {
          out.write(start);
          for (var entry : ordered) {
            entry.getValue().writeValues(out);
          }
        });
  }
}
