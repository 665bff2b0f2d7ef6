package io.clserve.shared.model;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;

/** A failure that the caller is told about, as an RFC 9457 problem. */
public final class Problem extends RuntimeException {
  private static final int QUOTED_CHARS = 80;

  private final Code code;
  private final int status;
  private final transient Map<String, Object> fields;

  public Problem(Code code, String detail) {
    this(code, code.status(), detail, Map.of());
  }

  private Problem(Code code, int status, String detail, Map<String, Object> fields) {
    super(detail, null, false, false);
    this.code = code;
    this.status = status;
    this.fields = fields;
  }

  public static Problem request(String field, String detail) {
    return new Problem(Code.INVALID_REQUEST, detail).with("field", field);
  }

  /** The complaint continues a sentence that starts with the argument's name. */
  public static Problem argument(String name, String complaint) {
    return new Problem(Code.INVALID_ARGUMENT, "Argument " + quote(name) + " " + complaint)
        .with("argument", name);
  }

  public static Problem tooLarge(String what, long limit, String unit, String setting) {
    return new Problem(
        Code.TOO_LARGE,
        "%s is over the limit of %d %s. Send less, or raise clserve.limits.%s."
            .formatted(what, limit, unit, setting));
  }

  /** A fault of ours, whose cause goes to the log and not to the caller. */
  public static Problem internal() {
    return new Problem(
        Code.INTERNAL_ERROR, "The server failed unexpectedly. Its log has the cause.");
  }

  public static Problem notAcceptable(String detail) {
    return new Problem(Code.UNSUPPORTED_FORMAT, 406, detail, Map.of());
  }

  /** The problem that has this {@link #body}. */
  public static Problem of(Map<String, Object> body) {
    var fields = new LinkedHashMap<>(body);
    fields.keySet().removeAll(List.of("type", "title", "status", "code", "detail"));
    return new Problem(
        Code.valueOf(String.valueOf(body.get("code")).replace('-', '_').toUpperCase(Locale.ROOT)),
        (int) requireNonNull(body.get("status")),
        String.valueOf(body.get("detail")),
        fields);
  }

  /** Quotes a caller's text for a message, cut to a readable length. */
  public static String quote(String text) {
    return "'"
        + (text.length() > QUOTED_CHARS ? text.substring(0, QUOTED_CHARS) + "..." : text)
        + "'";
  }

  public Problem with(String field, Object value) {
    var more = new LinkedHashMap<>(fields);
    more.put(field, value);
    return new Problem(code, status, detail(), more);
  }

  /**
   * The same problem, placed in a step of a pipeline, unless it has been placed.
   *
   * @param path the step's position in each list of steps that leads to it
   * @param variables the values of the loop variables, if it was found in a round
   */
  public Problem inStep(List<Integer> path, Map<String, Long> variables) {
    if (fields.containsKey("step")) {
      return this;
    }
    var place = new StringJoiner(", ").add("Step " + stepNumber(path));
    variables.forEach((name, value) -> place.add(name + " = " + value));
    Problem placed =
        new Problem(code, status, place + ": " + detail(), fields)
            .with("step", path.getFirst())
            .with("stepPath", path);
    return variables.isEmpty() ? placed : placed.with("variables", variables);
  }

  /** Such as 1.0, for the first step inside the second. */
  public static String stepNumber(List<Integer> path) {
    return path.stream().map(String::valueOf).collect(joining("."));
  }

  public Code code() {
    return code;
  }

  public int status() {
    return status;
  }

  public String detail() {
    return requireNonNull(getMessage());
  }

  /** The members of the problem's JSON form. */
  public Map<String, Object> body() {
    var body = new LinkedHashMap<String, Object>();
    body.put("type", "urn:clserve:problem:" + code);
    body.put("title", code.toString().replace('-', ' '));
    body.put("status", status);
    body.put("code", code.toString());
    body.put("detail", detail());
    body.putAll(fields);
    return body;
  }
}
