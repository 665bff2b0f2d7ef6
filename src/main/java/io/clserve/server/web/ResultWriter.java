package io.clserve.server.web;

import io.clserve.server.executions.Result;
import io.clserve.server.executions.TaskResult;
import io.clserve.server.executions.Timing;
import io.clserve.server.formats.Download;
import io.clserve.server.formats.JsonOutput;
import io.clserve.server.formats.Layout;
import io.clserve.server.formats.Npy;
import io.clserve.server.formats.PngWriter;
import io.clserve.server.formats.Safetensors;
import io.clserve.server.formats.Tensor;
import io.clserve.server.http.Format;
import io.clserve.server.http.ResponseSink;
import io.clserve.server.settings.Limits;
import io.clserve.server.sweeps.Report;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Problem;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.math.BigDecimal;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.springframework.stereotype.Component;

/** Writes the result of an execution in any format, or the report of a sweep. */
@Component
record ResultWriter(Limits limits) {
  static final String WARNING_HEADER = "Clserve-Warning";

  private static final int MAX_HEADER_WARNINGS = 8;
  private static final int MAX_HEADER_WARNING_CHARS = 400;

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
            PngWriter.requireWritable(name, layout);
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
      TaskResult result, Format format, HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    if (result instanceof Report report) {
      new ResponseSink(request, response, format, report.json().byteSize(), limits)
          .write(report.json());
    } else {
      sendResult((Result) result, format, request, response);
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
                  out -> {
                    JsonOutput.MAPPER.writeValue(out, ExecutionAnswer.of(result, true));
                    out.write('\n');
                  });
          case SAFETENSORS ->
              Safetensors.write(
                  result.outputs(),
                  JsonOutput.MAPPER.writeValueAsString(ExecutionAnswer.of(result, false)));
          case NPY -> Npy.write(only(result, response));
          case PNG -> PngWriter.write(only(result, response));
          case BYTES -> {
            MemorySegment memory = only(result, response).memory();
            yield new Download(memory.byteSize(), out -> out.write(memory));
          }
        };
    response.setHeader("Server-Timing", serverTiming(result.timing()));
    download.body().accept(new ResponseSink(request, response, format, download.bytes(), limits));
  }

  /** The one output. What its format has no place for goes into headers. */
  private static Tensor only(Result result, HttpServletResponse response) {
    response.setHeader("Clserve-Device", result.device());
    if (result.function() != null) {
      response.setIntHeader("Clserve-Function-Version", result.function().version());
    }
    if (result.rounds() != null) {
      response.setHeader("Clserve-Rounds", result.rounds().toString());
    }
    if (result.stopped()) {
      response.setHeader("Clserve-Stopped", "true");
    }
    result.warnings().stream()
        .limit(MAX_HEADER_WARNINGS)
        .map(warning -> StringUtils.left(warning, MAX_HEADER_WARNING_CHARS))
        .forEach(warning -> response.addHeader(WARNING_HEADER, warning.replaceAll("[^ -~]", "?")));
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
    return BigDecimal.valueOf(ExecutionAnswer.micros(nanos), 3).toPlainString();
  }
}
