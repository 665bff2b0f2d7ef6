package io.clserve.server.formats;

import io.clserve.shared.model.DType;
import io.clserve.shared.model.Scalars;
import io.clserve.shared.model.Shape;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.databind.json.JsonMapper;

/** Writes JSON, tensors included, as a stream. */
public final class JsonOutput {
  public static final JsonMapper MAPPER =
      JsonMapper.builder()
          .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
          .disable(
              StreamWriteFeature.AUTO_CLOSE_TARGET,
              StreamWriteFeature.FLUSH_PASSED_TO_STREAM,
              StreamWriteFeature.AUTO_CLOSE_CONTENT)
          .build();

  /** JavaScript rounds integers beyond this. */
  private static final long MAX_SAFE_INTEGER = 1L << 53;

  private static final long MAX_EMPTY_ROWS = 1 << 16;

  private final JsonGenerator out;
  private final Tensor tensor;
  private final boolean quotesLargeIntegers;
  private long position;

  private JsonOutput(JsonGenerator out, Tensor tensor, boolean quotesLargeIntegers) {
    this.quotesLargeIntegers = quotesLargeIntegers;
    this.out = out;
    this.tensor = tensor;
  }

  /** Writes a tensor as an argument value in its long form. */
  public static void write(JsonGenerator out, Tensor tensor, Encoding encoding) {
    Shape shape =
        (encoding == Encoding.BASE64 ? tensor.layout().asOnDevice() : tensor.layout()).shape();
    out.writeStartObject();
    out.writeStringProperty("dtype", tensor.layout().dtype().toString());
    out.writeArrayPropertyStart("shape");
    for (long axis : shape.axes()) {
      out.writeNumber(axis);
    }
    out.writeEndArray();
    if (encoding == Encoding.BASE64) {
      out.writeName("base64");
      out.writeBinary(new MemoryStream(tensor.memory()), -1);
    } else {
      out.writeName("data");
      boolean flat =
          encoding == Encoding.FLAT
              || (shape.count() == 0
                  && new Shape(shape.axes().subList(0, shape.axes().indexOf(0L))).count()
                      > MAX_EMPTY_ROWS);
      new JsonOutput(out, tensor, true).nest(flat ? Shape.of(shape.count()) : shape, 0);
    }
    out.writeEndObject();
  }

  /** Writes a tensor's values as one flat array of numbers, however large they are. */
  public static void writeNumbers(JsonGenerator out, Tensor tensor) {
    new JsonOutput(out, tensor, false).nest(Shape.of(tensor.layout().shape().count()), 0);
  }

  private void nest(Shape shape, int depth) {
    if (depth == shape.rank()) {
      value(tensor.bits(position++));
      return;
    }
    out.writeStartArray();
    for (long left = shape.axis(depth); left > 0; left--) {
      nest(shape, depth + 1);
    }
    out.writeEndArray();
  }

  private void value(long bits) {
    DType dtype = tensor.layout().dtype();
    if (dtype == DType.FLOAT64) {
      out.writeNumber(Scalars.toDouble(dtype, bits));
    } else if (dtype.isFloat()) {
      out.writeNumber((float) Scalars.toDouble(dtype, bits));
    } else if (dtype == DType.BOOL) {
      out.writeBoolean(bits != 0);
    } else if (bits > MAX_SAFE_INTEGER || bits < (dtype == DType.UINT64 ? 0 : -MAX_SAFE_INTEGER)) {
      String digits = dtype == DType.UINT64 ? Long.toUnsignedString(bits) : Long.toString(bits);
      out.writeRawValue(quotesLargeIntegers ? '"' + digits + '"' : digits);
    } else {
      out.writeNumber(bits);
    }
  }
}
