package io.clserve.worker.source;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs a program's directives and expands its macros. It reads no file but the program's own. */
final class Preprocessor {
  private static final Pattern DIRECTIVE =
      Pattern.compile("\\s*+#\\s*+(\\w*+)\\s*+(.*)", Pattern.DOTALL);
  private static final Pattern DEFINED =
      Pattern.compile("\\bdefined\\b\\s*+(?:\\(\\s*+(\\w++)\\s*+\\)|(\\w++))");
  private static final int MAX_INCLUDES = 4096;
  private static final int MAX_INCLUDE_DEPTH = 64;

  /** Where an {@code #if} stands with its branches. */
  private enum Branch {
    TAKEN,
    NONE_YET,
    DONE
  }

  private final ProgramText program;
  private final Macros macros;
  private final List<String> output = new ArrayList<>();
  private final Set<String> includedOnce = new HashSet<>();
  private int includes;

  private Preprocessor(ProgramText program, Macros macros) {
    this.program = program;
    this.macros = macros;
  }

  /** The program's tokens, as far as they can be read. What comes later cannot change them. */
  static List<String> tokens(ProgramText program, Macros macros) {
    var preprocessor = new Preprocessor(program, macros);
    try {
      preprocessor.read("", program.sourceLines(), 0);
      return preprocessor.output;
    } catch (Unreadable _) {
      return preprocessor.output;
    }
  }

  private void read(String file, List<String> lines, int depth) {
    var branches = new ArrayDeque<Branch>();
    // A macro's call may run over several lines.
    var pending = new ArrayList<String>();
    for (String line : lines) {
      Matcher directive = DIRECTIVE.matcher(line);
      if (directive.matches()) {
        macros.expand(pending, output::add);
        pending.clear();
        String operand = directive.group(2).strip();
        if (!branch(directive.group(1), operand, branches) && isActive(branches)) {
          perform(directive.group(1), operand, file, depth);
        }
      } else if (isActive(branches)) {
        Tokens.in(line).map(String::intern).forEach(pending::add);
      }
    }
    macros.expand(pending, output::add);
  }

  private static boolean isActive(Deque<Branch> branches) {
    return branches.isEmpty() || branches.element() == Branch.TAKEN;
  }

  /** Follows a conditional directive, and says whether it was one. */
  private boolean branch(String directive, String operand, Deque<Branch> branches) {
    if (directive.startsWith("if")) {
      branches.push(isActive(branches) ? choose(directive, operand) : Branch.DONE);
    } else if (directive.startsWith("el")) {
      branches.push(branches.poll() == Branch.NONE_YET ? choose(directive, operand) : Branch.DONE);
    } else if (directive.equals("endif")) {
      branches.poll();
    } else {
      return false;
    }
    return true;
  }

  private Branch choose(String directive, String operand) {
    boolean holds =
        switch (directive) {
          case "else" -> true;
          case "ifdef", "elifdef" -> macros.isDefined(firstToken(operand));
          case "ifndef", "elifndef" -> !macros.isDefined(firstToken(operand));
          default ->
              Condition.holds(expanded(DEFINED.matcher(operand).replaceAll(this::definedness)));
        };
    return holds ? Branch.TAKEN : Branch.NONE_YET;
  }

  private String definedness(MatchResult test) {
    return macros.isDefined(requireNonNullElse(test.group(1), test.group(2))) ? " 1 " : " 0 ";
  }

  private void perform(String directive, String operand, String file, int depth) {
    switch (directive) {
      case "define" -> macros.define(operand);
      case "undef" -> macros.undefine(firstToken(operand));
      case "include" -> include(operand, file, depth);
      default -> {
        if (directive.equals("pragma") && operand.equals("once")) {
          includedOnce.add(file);
        }
      }
    }
  }

  private void include(String operand, String from, int depth) {
    if (depth == MAX_INCLUDE_DEPTH || ++includes > MAX_INCLUDES) {
      throw new Unreadable();
    }
    String quoted =
        Tokens.isName(firstToken(operand)) ? String.join("", expanded(operand)) : operand;
    // One that is not the program's is the driver's.
    program
        .header(quoted.replaceAll("^[\"<]|[\">].*", ""), quoted.startsWith("<") ? "" : from)
        .filter(header -> !includedOnce.contains(header))
        .ifPresent(header -> read(header, program.headerLines(header), depth + 1));
  }

  private List<String> expanded(String text) {
    var tokens = new ArrayList<String>();
    macros.expand(Tokens.in(text).toList(), tokens::add);
    return tokens;
  }

  private static String firstToken(String text) {
    return Tokens.in(text).findFirst().orElse("");
  }
}
