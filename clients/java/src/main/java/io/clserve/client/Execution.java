package io.clserve.client;

import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A kernel or a pipeline, with its data. */
public final class Execution extends Launch<Execution> {
  private Execution(Map<String, @Nullable Object> fields) {
    super(fields, Execution::new);
  }

  /** Starts from OpenCL C. */
  public static Execution of(String source) {
    return new Execution(Map.of()).set("source", source);
  }

  /** Starts from a file of OpenCL C in UTF-8. */
  public static Execution of(Path source) throws IOException {
    try {
      return of(Files.readString(source));
    } catch (CharacterCodingException e) {
      throw new IOException(source + " is not UTF-8. Save it as that.", e);
    }
  }

  /** Starts from a program that the server has. */
  public static Execution of(Program program) {
    return new Execution(Map.of()).set("program", program.id());
  }

  /** Sets the build options. */
  public Execution options(String options) {
    return set("options", options);
  }

  /** Adds a file that the source includes. */
  public Execution header(String name, String text) {
    return put("headers", name, text);
  }

  /** Declares a buffer of a pipeline, with a value as {@link #arg} takes it. */
  public Execution buffer(String name, Object value) {
    return put("buffers", name, value);
  }

  /** Adds a step to a pipeline. */
  public Execution step(Step step) {
    return append("steps", step);
  }

  /** Names the outputs to return. */
  public Execution outputs(String... names) {
    return set("outputs", List.of(names));
  }

  /** Names the outputs to leave on the device, as {@link Result#kept}. */
  public Execution keep(String... names) {
    return set("keep", List.of(names));
  }

  /** Limits its time on the device. */
  public Execution timeout(Duration timeout) {
    return set("timeoutMs", timeout.toMillis());
  }

  /** Ends a pipeline after a round, with a result, when its time runs out. */
  public Execution stopOnTimeout() {
    return set("onTimeout", "stop");
  }

  /** Sets the text with which its job is listed. */
  public Execution label(String text) {
    return set("label", text);
  }
}
