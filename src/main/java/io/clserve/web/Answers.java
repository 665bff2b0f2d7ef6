package io.clserve.web;

import io.clserve.buffers.ResidentBuffer;
import io.clserve.executions.Outcome;
import io.clserve.executions.Result;
import io.clserve.executions.Timing;
import io.clserve.formats.Download;
import io.clserve.formats.JsonOutput;
import io.clserve.formats.Layout;
import io.clserve.formats.Npy;
import io.clserve.formats.Png;
import io.clserve.formats.Safetensors;
import io.clserve.formats.Tensor;
import io.clserve.model.Names;
import io.clserve.model.Problem;
import io.clserve.settings.Limits;
import io.clserve.settings.Settings;
import io.clserve.sweeps.Report;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.StringWriter;
import java.lang.foreign.MemorySegment;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.stereotype.Component;
import tools.jackson.core.JsonGenerator;

/** Writes the result of an execution in any format, or the report of a sweep. */
@Component
final class Answers {
  private static final int MAX_HEADER_WARNINGS = 8;
  private static final int MAX_HEADER_WARNING_CHARS = 400;

  private final Limits limits;

  Answers(Settings settings) {
    this.limits = settings.limits();
  }

  /** Refuses outputs that the format cannot hold. */
  static void requireFit(Format format, Map<String, Layout> outputs, boolean keepsAny) {
    if (format == Format.SAFETENSORS && outputs.containsKey(Safetensors.METADATA)) {
      throw Problem.notAcceptable("A safetensors file cannot hold an output named __metadata__.");
    }
    if (format == Format.JSON || format == Format.SAFETENSORS) {
      return;
    }
    if (outputs.size() != 1 || keepsAny) {
      throw Problem.notAcceptable(
          "%s holds exactly one output and no kept buffer's id, but this execution has %d outputs (%s)%s. Name one in 'outputs', or ask for JSON or safetensors."
              .formatted(
                  format.mediaType,
                  outputs.size(),
                  Names.list(outputs.keySet()),
                  keepsAny ? " and keeps some" : ""));
    }
    outputs.forEach(
        (name, layout) -> {
          if (format == Format.PNG) {
            Png.requireWritable(name, layout);
          }
          if (format == Format.NPY) {
            Npy.requireWritable(layout.dtype());
          }
        });
  }

  /** Refuses a format that would drop a check's findings. */
  static void requireRoomForFindings(Format format) {
    if (format != Format.JSON && format != Format.SAFETENSORS) {
      throw Problem.notAcceptable(
          "%s has no place for a check's findings. Ask for JSON or safetensors."
              .formatted(format.mediaType));
    }
  }

  void send(
      Outcome outcome, Format format, HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    if (outcome instanceof Report report) {
      new ResponseSink(request, response, format, report.json().byteSize(), limits)
          .write(report.json());
    } else {
      sendResult((Result) outcome, format, request, response);
    }
  }

  private void sendResult(
      Result result, Format format, HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    Download download =
        switch (format) {
          case JSON, TEXT ->
              new Download(
                  Download.UNKNOWN,
                  out -> json(result, JsonOutput.MAPPER.createGenerator(out), true));
          case SAFETENSORS -> {
            var text = new StringWriter();
            json(result, JsonOutput.MAPPER.createGenerator(text), false);
            yield Safetensors.write(result.outputs(), text.toString());
          }
          case NPY -> Npy.write(only(result, response));
          case PNG -> Png.write(only(result, response));
          case BYTES -> {
            MemorySegment memory = only(result, response).memory();
            yield new Download(memory.byteSize(), out -> out.write(memory));
          }
        };
    response.setHeader("Server-Timing", serverTiming(result.timing()));
    download.body().writeTo(new ResponseSink(request, response, format, download.bytes(), limits));
  }

  /** The one output. What its format has no place for goes into headers. */
  private static Tensor only(Result result, HttpServletResponse response) {
    response.setHeader("Clserve-Device", result.device());
    result.warnings().stream()
        .limit(MAX_HEADER_WARNINGS)
        .forEach(
            warning ->
                response.addHeader(
                    "Clserve-Warning",
                    warning
                        .substring(0, Math.min(warning.length(), MAX_HEADER_WARNING_CHARS))
                        .replaceAll("[^ -~]", "?")));
    return result.outputs().values().iterator().next();
  }

  private static String serverTiming(Timing timing) {
    var header = new StringBuilder();
    timing
        .phases()
        .forEach(
            (phase, nanos) ->
                header.append(phase).append(";dur=").append(millis(nanos)).append(", "));
    return header.append("total;dur=").append(millis(timing.totalNanos())).toString();
  }

  private static String millis(long nanos) {
    return BigDecimal.valueOf(micros(nanos), 3).toPlainString();
  }

  private static long micros(long nanos) {
    return Math.ceilDiv(nanos, 1000);
  }

  private static void json(Result result, JsonGenerator out, boolean withData) {
    out.writeStartObject();
    out.writeObjectPropertyStart("outputs");
    result
        .outputs()
        .forEach(
            (name, tensor) -> {
              out.writeName(name);
              if (withData) {
                JsonOutput.write(out, tensor, result.encoding());
              } else {
                out.writePOJO(
                    Map.of(
                        "dtype",
                        tensor.layout().dtype().toString(),
                        "shape",
                        tensor.layout().shape().axes()));
              }
            });
    result.kept().forEach((name, buffer) -> out.writePOJOProperty(name, kept(buffer)));
    out.writeEndObject();
    out.writeStringProperty("device", result.device());
    out.writeStringProperty("program", result.program());
    out.writeStringProperty("cache", result.cache().toString());
    out.writeStringProperty("stdout", result.stdout());
    out.writePOJOProperty("warnings", result.warnings());
    if (result.findings() != null) {
      out.writePOJOProperty("findings", result.findings());
    }
    if (result.rounds() != null) {
      out.writeNumberProperty("rounds", result.rounds());
    }
    timing(result.timing(), out);
    out.writeEndObject();
    if (withData) {
      out.writeRaw('\n');
    }
    out.close();
  }

  /** A kept buffer, as a value that can be sent back as an argument. */
  private static Map<String, Object> kept(ResidentBuffer buffer) {
    var value = new LinkedHashMap<String, Object>(Map.of("buffer", buffer.id()));
    Layout layout = buffer.layout();
    if (layout != null) {
      value.put("dtype", layout.dtype().toString());
      value.put("shape", layout.shape().axes());
    }
    value.put("bytes", buffer.bytes());
    return value;
  }

  private static void timing(Timing timing, JsonGenerator out) {
    out.writeObjectPropertyStart("timing");
    timing.phases().forEach((phase, nanos) -> out.writeNumberProperty(phase + "Us", micros(nanos)));
    out.writeNumberProperty("totalUs", micros(timing.totalNanos()));
    if (!timing.stepNanos().isEmpty()) {
      out.writeArrayPropertyStart("steps");
      for (long nanos : timing.stepNanos()) {
        out.writeStartObject();
        out.writeNumberProperty("kernelUs", micros(nanos));
        out.writeEndObject();
      }
      out.writeEndArray();
    }
    out.writeEndObject();
  }
}
