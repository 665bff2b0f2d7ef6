package io.clserve.server.formats;

import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import java.io.StringReader;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Objects;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.events.AliasEvent;
import org.yaml.snakeyaml.events.CollectionEndEvent;
import org.yaml.snakeyaml.events.CollectionStartEvent;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.ScalarEvent;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;

/**
 * Turns YAML into JSON. Only JSON's spellings are numbers, booleans and null, so that names such as
 * {@code on} and {@code no} stay names.
 */
public final class Yaml {
  private static final int MAX_BYTES = 3 << 20;
  private static final Pattern LITERAL =
      Pattern.compile("-?(0|[1-9]\\d*+)(\\.\\d++)?([eE][-+]?\\d++)?|true|false|null");

  private Yaml() {}

  public static MemorySegment toJson(MemorySegment yaml) {
    if (yaml.byteSize() > MAX_BYTES) {
      throw tooLarge();
    }
    var options = new LoaderOptions();
    options.setMergeOnCompose(true);
    // Aliases can make it much longer.
    var json = new NativeBuffer(4L * MAX_BYTES, Yaml::tooLarge);
    try (JsonGenerator out = JsonOutput.MAPPER.createGenerator(json)) {
      var reader = new org.yaml.snakeyaml.Yaml(options);
      String text = Texts.decode(yaml);
      requirePlain(reader.parse(new StringReader(text)), options.getNestingDepthLimit());
      Node root = reader.compose(new StringReader(text));
      if (root == null) {
        throw Problem.request("request", "The YAML is empty.");
      }
      write(root, out);
    } catch (MarkedYAMLException e) {
      throw invalid(
          e.getProblemMark(),
          (e.getContext() == null ? "" : e.getContext() + ", ") + e.getProblem());
    } catch (YAMLException | JacksonException e) {
      throw invalid(": " + String.valueOf(e.getMessage()).lines().findFirst().orElse(""));
    }
    return json.bytes();
  }

  /**
   * Composing would never end for a mapping that is merged into itself, and would drop the '!' of
   * an expression.
   */
  private static void requirePlain(Iterable<Event> events, int maxDepth) {
    var openAnchors = new ArrayDeque<String>();
    for (Event event : events) {
      switch (event) {
        case CollectionStartEvent _ when openAnchors.size() > maxDepth ->
            throw invalid(event.getStartMark(), "it is nested over %d deep".formatted(maxDepth));
        case CollectionStartEvent start ->
            openAnchors.push(Objects.toString(start.getAnchor(), ""));
        case CollectionEndEvent _ -> openAnchors.pop();
        case AliasEvent alias when openAnchors.contains(alias.getAnchor()) ->
            throw invalid(event.getStartMark(), "an alias stands inside what it names");
        case ScalarEvent scalar when Objects.toString(scalar.getTag(), "").startsWith("!") ->
            throw invalid(event.getStartMark(), "'!' starts a tag. Put the expression in quotes");
        default -> {}
      }
    }
  }

  private static void write(Node node, JsonGenerator out) {
    switch (node) {
      case MappingNode mapping -> {
        out.writeStartObject();
        var names = new HashSet<String>();
        for (NodeTuple member : mapping.getValue()) {
          if (!(member.getKeyNode() instanceof ScalarNode name)) {
            throw invalid(member.getKeyNode().getStartMark(), "a key must be a name");
          }
          if (!names.add(name.getValue())) {
            throw invalid(name.getStartMark(), Problem.quote(name.getValue()) + " is given twice");
          }
          out.writeName(name.getValue());
          write(member.getValueNode(), out);
        }
        out.writeEndObject();
      }
      case SequenceNode sequence -> {
        out.writeStartArray();
        sequence.getValue().forEach(item -> write(item, out));
        out.writeEndArray();
      }
      case ScalarNode scalar when scalar.getTag().equals(Tag.NULL) -> out.writeNull();
      case ScalarNode scalar
          when scalar.isPlain() && LITERAL.matcher(scalar.getValue()).matches() ->
          out.writeRawValue(scalar.getValue());
      default -> out.writeString(((ScalarNode) node).getValue());
    }
  }

  private static Problem invalid(Mark at, String why) {
    return invalid(
        " at line %d, column %d: %s".formatted(at.getLine() + 1, at.getColumn() + 1, why));
  }

  private static Problem invalid(String why) {
    return Problem.request("request", "The YAML is not valid" + why + ".");
  }

  private static Problem tooLarge() {
    return new Problem(
        Code.TOO_LARGE,
        "The YAML is over the limit of %d bytes. Put sources and data in files of their own."
            .formatted(MAX_BYTES));
  }
}
