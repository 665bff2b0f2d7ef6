package io.clserve.server.functions;

import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.Content;
import io.clserve.server.formats.JsonInput;
import io.clserve.server.formats.Uploads;
import io.clserve.shared.model.DType;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Shape;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/** Reads a request of the Open Inference Protocol, with its binary tensor extension. */
public final class InferenceParser {
  private static final List<String> FIELDS =
      List.of("id", "parameters", "inputs", "outputs", "model_name", "model_version");
  private static final List<String> OF_INPUT =
      List.of("name", "shape", "datatype", "parameters", "data");
  private static final List<String> OF_OUTPUT = List.of("name", "parameters");

  /** Triton's hints to its scheduler. */
  private static final List<String> IGNORED =
      List.of(
          "priority", "timeout", "sequence_id", "sequence_start", "sequence_end", "content_type");

  private static final Map<String, DType> DTYPES =
      Arrays.stream(DType.values())
          .collect(Collectors.toMap(InferenceRequest::datatype, dtype -> dtype));
  private static final List<String> DATATYPES =
      Arrays.stream(DType.values()).map(InferenceRequest::datatype).toList();

  private final Set<String> params;
  private final Map<String, ArgumentValue> args = new LinkedHashMap<>();
  private final Map<String, Boolean> binaryOutputs = new HashMap<>();
  private List<String> outputs = List.of();
  private @Nullable String id;
  private boolean binaryByDefault;

  /** The tensors' bytes that no input has taken yet. */
  private MemorySegment rest = MemorySegment.NULL;

  public InferenceParser(FunctionVersion function) {
    params = function.definition().contract().params().keySet();
  }

  /** Without the header that gives the length of its JSON, the body is all JSON. */
  public InferenceRequest parse(MemorySegment body, @Nullable String jsonLength, Uploads uploads) {
    long length = jsonLength == null ? body.byteSize() : NumberUtils.toLong(jsonLength.strip(), -1);
    if (length < 0 || length > body.byteSize()) {
      throw Problem.request(
          "body",
          "%s must be a number from 0 to the body's %d bytes."
              .formatted(InferenceRequest.JSON_LENGTH, body.byteSize()));
    }
    rest = body.asSlice(length);
    JsonInput.read(
        uploads.limitedJson(body.asSlice(0, length)),
        "body",
        in -> {
          in.fields("body", FIELDS, field -> read(field, in));
          return this;
        });
    if (rest.byteSize() > 0) {
      throw Problem.request(
          "body",
          "The body has %d bytes beyond its inputs' 'binary_data_size'."
              .formatted(rest.byteSize()));
    }
    var call =
        new FunctionCall(
            args, outputs.isEmpty() ? null : outputs, List.of(), null, null, null, null, null);
    return new InferenceRequest(call, id, binaryOutputs, binaryByDefault);
  }

  private void read(String field, JsonInput in) {
    switch (field) {
      case "id" -> id = in.word(field);
      case "parameters" -> in.members(field, name -> parameter(name, in));
      case "inputs" ->
          in.list(() -> new Tensor().read(field, OF_INPUT, in)).forEach(this::addInput);
      case "outputs" -> outputs = in.list(() -> addOutput(new Tensor().read(field, OF_OUTPUT, in)));
      default -> in.word(field);
    }
  }

  private void parameter(String name, JsonInput in) {
    if (name.equals("binary_data_output")) {
      binaryByDefault = in.flag(name);
    } else if (params.contains(name)) {
      add(name, in.value());
    } else if (IGNORED.contains(name)) {
      in.word(name);
    } else {
      // Not even an input, which could name a resident buffer here whatever the caller's rights.
      throw Problem.argument(
          name,
          "is no param of this function, and its inputs go in 'inputs'. "
              + Names.suggest(name, params));
    }
  }

  private void add(String name, ArgumentValue value) {
    if (args.put(name, value) != null) {
      throw Problem.argument(name, "is given twice. Send it once.");
    }
  }

  private void addInput(Tensor input) {
    if (input.shape == null
        || input.dtype == null
        || (input.data == null) == (input.binaryBytes < 0)) {
      throw Problem.argument(
          input.name,
          "needs 'shape', 'datatype', and either 'data' or the parameter 'binary_data_size'.");
    }
    Content content =
        input.data != null
            ? input.data
            : binary(input.name, input.binaryBytes, input.dtype, input.shape);
    add(
        input.name,
        new ArgumentValue(content, input.dtype, input.shape, null, null, null, false, Map.of()));
  }

  private Content binary(String name, long bytes, DType dtype, Shape shape) {
    long needed = shape.count() * dtype.bytes();
    if (bytes != needed || bytes > rest.byteSize()) {
      throw Problem.argument(
          name,
          "has a 'binary_data_size' of %d, its shape %s of %s needs %d bytes, and the body has %d more."
              .formatted(bytes, shape, InferenceRequest.datatype(dtype), needed, rest.byteSize()));
    }
    var content = new Content.Typed(rest.asSlice(0, bytes), dtype, shape, false, 0);
    rest = rest.asSlice(bytes);
    return content;
  }

  private String addOutput(Tensor output) {
    if (output.binary != null) {
      binaryOutputs.put(output.name, output.binary);
    }
    return output.name;
  }

  /** An item of 'inputs' or 'outputs'. */
  private static final class Tensor {
    String name = "";
    @Nullable Shape shape;
    @Nullable DType dtype;
    @Nullable Content data;
    long binaryBytes = -1;
    @Nullable Boolean binary;

    Tensor read(String list, List<String> fields, JsonInput in) {
      in.fields(
          list,
          fields,
          field -> {
            switch (field) {
              case "name" -> name = in.name(field);
              case "shape" -> shape = new Shape(in.list(() -> in.whole(field, 0)));
              case "datatype" -> dtype = DTYPES.get(in.choice(field, DATATYPES));
              case "data" -> data = numbers(in);
              default -> in.members(field, parameter -> readParameter(parameter, in));
            }
          });
      if (name.isEmpty()) {
        throw Problem.request(list, "Each item of '%s' needs a 'name'.".formatted(list));
      }
      return this;
    }

    private static @Nullable Content numbers(JsonInput in) {
      if (in.isObject()) {
        throw Problem.request("data", "'data' must be an array, but is an object.");
      }
      return in.value().content();
    }

    private void readParameter(String parameter, JsonInput in) {
      switch (parameter) {
        case "binary_data_size" -> binaryBytes = in.whole(parameter, 0);
        case "binary_data" -> binary = in.flag(parameter);
        case "classification", "shared_memory_region" ->
            throw Problem.request(
                parameter,
                "The extension behind '%s' is not supported. GET /v2 lists those that are."
                    .formatted(parameter));
        default -> in.word(parameter);
      }
    }
  }
}
