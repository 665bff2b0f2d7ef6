package io.clserve.server.web;

import static java.util.Objects.requireNonNull;

import io.clserve.server.executions.Result;
import io.clserve.server.formats.Download;
import io.clserve.server.formats.JsonOutput;
import io.clserve.server.formats.Tensor;
import io.clserve.server.functions.InferenceRequest;
import io.clserve.server.http.Format;
import io.clserve.server.http.ResponseSink;
import io.clserve.server.settings.Limits;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.OutputStream;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.output.CountingOutputStream;
import tools.jackson.core.JsonGenerator;

/** Writes a result in the Open Inference Protocol: JSON, and then the tensors that go as bytes. */
final class InferenceWriter {
  private final InferenceRequest inference;
  private final Result result;

  InferenceWriter(InferenceRequest inference, Result result) {
    this.inference = inference;
    this.result = result;
  }

  void send(HttpServletRequest request, HttpServletResponse response, Limits limits)
      throws IOException {
    List<Tensor> binary =
        result.outputs().entrySet().stream()
            .filter(output -> inference.wantsBinary(output.getKey()))
            .map(Map.Entry::getValue)
            .toList();
    if (binary.isEmpty()) {
      writeJson(new ResponseSink(request, response, Format.JSON, Download.UNKNOWN, limits));
      return;
    }
    // Its length goes before it, and it may hold other outputs of any size: so it is written twice.
    var counter = new CountingOutputStream(OutputStream.nullOutputStream());
    writeJson(counter);
    response.setHeader(InferenceRequest.JSON_LENGTH, Long.toString(counter.getByteCount()));
    long bytes = counter.getByteCount() + binary.stream().mapToLong(Tensor::valueBytes).sum();
    var out = new ResponseSink(request, response, Format.BYTES, bytes, limits);
    writeJson(out);
    for (Tensor tensor : binary) {
      tensor.writeValues(out);
    }
  }

  private void writeJson(OutputStream target) {
    Result.FunctionName function = requireNonNull(result.function());
    try (JsonGenerator out = JsonOutput.MAPPER.createGenerator(target)) {
      out.writeStartObject();
      out.writeStringProperty("model_name", function.name());
      out.writeStringProperty("model_version", Integer.toString(function.version()));
      if (inference.id() != null) {
        out.writeStringProperty("id", inference.id());
      }
      Map<String, Object> parameters = parameters();
      if (!parameters.isEmpty()) {
        out.writePOJOProperty("parameters", parameters);
      }
      out.writeArrayPropertyStart("outputs");
      result.outputs().forEach((name, tensor) -> writeOutput(name, tensor, out));
      out.writeEndArray();
      out.writeEndObject();
    }
  }

  private Map<String, Object> parameters() {
    var parameters = new LinkedHashMap<String, Object>();
    if (!result.warnings().isEmpty()) {
      parameters.put("warnings", String.join("\n", result.warnings()));
    }
    if (result.stopped()) {
      parameters.put("stopped", true);
      parameters.put("rounds", requireNonNull(result.rounds()));
    }
    return parameters;
  }

  private void writeOutput(String name, Tensor tensor, JsonGenerator out) {
    out.writeStartObject();
    out.writeStringProperty("name", name);
    out.writeStringProperty("datatype", InferenceRequest.datatype(tensor.layout().dtype()));
    out.writePOJOProperty("shape", tensor.layout().shape().axes());
    if (inference.wantsBinary(name)) {
      out.writePOJOProperty("parameters", Map.of("binary_data_size", tensor.valueBytes()));
    } else {
      out.writeName("data");
      JsonOutput.writeNumbers(out, tensor);
    }
    out.writeEndObject();
  }
}
