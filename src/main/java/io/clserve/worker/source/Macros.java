package io.clserve.worker.source;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The macros that are defined at one point of a source, and their expansion. */
final class Macros {
  private static final Pattern DEFINITION =
      Pattern.compile("([^\\s(]++)(?:\\(([^)]*+)\\))?(.*)", Pattern.DOTALL);
  private static final int MAX_TOKENS = 2 << 20;
  private static final int MAX_NESTING = 100;

  /** Stands before a macro's name to mark where its expansion ends. No token starts with it. */
  private static final String END = " ";

  private record Macro(@Nullable List<String> parameters, boolean variadic, List<String> body) {}

  private final Map<String, Macro> defined = new HashMap<>();
  private final Set<String> expanding = new HashSet<>();
  private int handled;

  /** Takes what follows {@code #define}. */
  void define(String definition) {
    Matcher parts = DEFINITION.matcher(definition);
    if (!parts.matches()) {
      throw new Unreadable();
    }
    String list = parts.group(2);
    List<String> parameters =
        list == null
            ? null
            : Tokens.in(list.replaceFirst("(^|,)\\s*\\.\\.\\.", ",__VA_ARGS__"))
                .filter(Tokens::isName)
                .toList();
    defined.put(
        parts.group(1),
        new Macro(
            parameters, list != null && list.contains("..."), Tokens.in(parts.group(3)).toList()));
  }

  void undefine(String name) {
    defined.remove(name);
  }

  boolean isDefined(String name) {
    return defined.containsKey(name);
  }

  void expand(List<String> tokens, Consumer<String> output) {
    expand(tokens, output, 0);
  }

  private void expand(List<String> tokens, Consumer<String> output, int nesting) {
    if (nesting > MAX_NESTING) {
      throw new Unreadable();
    }
    var input = new ArrayDeque<>(tokens);
    while (hasNext(input)) {
      String token = input.pop();
      Macro macro = expanding.contains(token) ? null : defined.get(token);
      if (macro == null
          || (macro.parameters != null && !(hasNext(input) && input.element().equals("(")))) {
        output.accept(token);
        continue;
      }
      List<String> replacement = substitute(macro, arguments(macro, input), nesting);
      expanding.add(token);
      input.push(END + token);
      replacement.reversed().forEach(input::push);
    }
  }

  private boolean hasNext(Deque<String> input) {
    while (!input.isEmpty() && input.element().startsWith(END)) {
      expanding.remove(input.pop().substring(END.length()));
    }
    count(1);
    return !input.isEmpty();
  }

  private void count(int tokens) {
    handled += tokens;
    if (handled > MAX_TOKENS) {
      throw new Unreadable();
    }
  }

  /** Takes a call's arguments from the input, by the names of their parameters. */
  private Map<String, List<String>> arguments(Macro macro, Deque<String> input) {
    List<String> parameters = macro.parameters;
    if (parameters == null) {
      return Map.of();
    }
    var arguments = new HashMap<String, List<String>>();
    parameters.forEach(name -> arguments.put(name, new ArrayList<>()));
    input.pop();
    // A directive among the arguments cuts a call short. The compiler judges what comes of that.
    for (int depth = 0, index = 0; hasNext(input); ) {
      String token = input.pop();
      depth += token.equals("(") ? 1 : token.equals(")") ? -1 : 0;
      if (depth < 0) {
        break;
      }
      if (depth == 0 && token.equals(",") && !(macro.variadic && index == parameters.size() - 1)) {
        index++;
      } else if (index < parameters.size()) {
        requireNonNull(arguments.get(parameters.get(index))).add(token);
      }
    }
    return arguments;
  }

  private List<String> substitute(Macro macro, Map<String, List<String>> arguments, int nesting) {
    var result = new ArrayList<String>();
    List<String> body = macro.body;
    for (int at = 0; at < body.size(); at++) {
      String token = body.get(at);
      String before = at > 0 ? body.get(at - 1) : "";
      boolean pasted =
          before.equals("##") || (at + 1 < body.size() && body.get(at + 1).equals("##"));
      List<String> argument = arguments.get(token);
      int start = result.size();
      if (argument == null) {
        result.add(token);
      } else if (before.equals("#")) {
        result.set(start - 1, "\"" + String.join("", argument) + "\"");
      } else if (pasted) {
        result.addAll(argument.isEmpty() ? List.of("") : argument);
      } else {
        expand(argument, result::add, nesting + 1);
      }
      if (before.equals("##") && start >= 2 && result.size() > start) {
        List<String> operands = result.subList(start - 2, start + 1);
        List<String> joined = Tokens.in(operands.getFirst() + operands.getLast()).toList();
        count(operands.getFirst().length() + operands.getLast().length());
        operands.clear();
        operands.addAll(joined.isEmpty() ? List.of("") : joined);
      }
      count(Math.max(1, result.size() - start));
    }
    result.removeIf(String::isEmpty);
    return result;
  }
}
