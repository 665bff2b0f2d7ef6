package io.clserve.worker;

import static java.util.Objects.requireNonNullElse;

import io.clserve.shared.model.DType;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.Member;
import io.clserve.shared.model.Parameter;
import io.clserve.worker.source.Declarations;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Learns one struct's members. Their names come from the source, and all else from the compiler.
 * The same walk lists the questions and, later, puts their answers together.
 */
final class MemberProbe {
  static final int MAX_MEMBERS = 1024;
  private static final int MAX_DEPTH = 16;

  private final Declarations declarations;
  private final Function<String, @Nullable Integer> compiler;
  private int count;
  private boolean complete = true;
  private boolean consistent = true;

  private MemberProbe(Declarations declarations, Function<String, @Nullable Integer> compiler) {
    this.declarations = declarations;
    this.compiler = compiler;
  }

  /**
   * The expressions that the compiler must evaluate. There are none if the source does not tell.
   *
   * @param type the element's type, as the compiler takes it
   */
  static List<String> questions(Declarations declarations, Parameter parameter, String type) {
    var questions = new ArrayList<String>();
    var probe =
        new MemberProbe(
            declarations,
            question -> {
              questions.add(question);
              return 1;
            });
    probe.element(parameter, type);
    return probe.complete ? questions : List.of();
  }

  /** All of the members, or none. */
  static List<Member> members(
      Declarations declarations, Parameter parameter, String type, CompilerAnswers answers) {
    var probe = new MemberProbe(declarations, answers::of);
    ElementType element = probe.element(parameter, type);
    Integer bytes = answers.of("sizeof(" + type + ")");
    return probe.complete && probe.consistent && bytes != null && element.bytes() == bytes
        ? element.members()
        : List.of();
  }

  /** Padding is less than the alignment, so a wider gap is a member that the reading missed. */
  private static boolean fill(List<Member> members, long bytes, long alignment) {
    long end = 0;
    for (Member member : members) {
      if (member.offset() < 0 || member.offset() - end >= alignment) {
        return false;
      }
      end = Math.max(end, member.end());
    }
    return end <= bytes && bytes - end < alignment;
  }

  private ElementType element(Parameter parameter, String type) {
    String name = parameter.element().name();
    // PoCL renames a typedef that is also a built-in function's name.
    Declarations.Type declared = declarations.type(name.replaceFirst("^_cl_", ""));
    int rank = declared.rank() + (int) name.chars().filter(c -> c == '[').count();
    if (rank > 0) {
      return row(name, "(*(__typeof__(%s)*)0)".formatted(type), rank);
    }
    Optional<String> spelling = declarations.spelling(declared);
    boolean pointsToPointers = declared.pointer() && parameter.declaredType().contains("*");
    complete &= spelling.isPresent() && !pointsToPointers;
    return struct(
        declared, "(*(__global %s*)%s)".formatted(spelling.orElse(""), CompilerAnswers.POINTER), 0);
  }

  /** An array, such as what {@code float m[][4]} points to, is a struct of one nameless member. */
  private ElementType row(String name, String place, int rank) {
    Member row =
        member(new Declarations.Field("", new Declarations.Type("", rank, false)), place, 0, 0);
    return ElementType.struct(name, row.end(), List.of(row));
  }

  private ElementType struct(Declarations.Type type, String place, int depth) {
    var members = new ArrayList<Member>();
    complete &= depth < MAX_DEPTH && !declarations.fields(type).isEmpty();
    for (Declarations.Field field : declarations.fields(type)) {
      complete &= ++count <= MAX_MEMBERS;
      if (complete) {
        String inner = place + "." + field.name();
        long offset = ask("(__global char*)&%s - (__global char*)&%s".formatted(inner, place));
        members.add(member(field, inner, offset, depth));
      }
    }
    consistent &= fill(members, size(place), ask("__alignof__(__typeof__(" + place + "))"));
    String keyword = type.base().replaceFirst(" .*", "");
    return ElementType.struct(declarations.spelling(type).orElse(keyword), size(place), members);
  }

  private Member member(Declarations.Field field, String place, long offset, int depth) {
    Declarations.Type type = field.type();
    var shape = new ArrayList<Long>();
    complete &= type.rank() <= MAX_DEPTH;
    for (int axis = 0; complete && axis < type.rank(); axis++) {
      long bytes = size(place);
      place += "[0]";
      shape.add(bytes / Math.max(1, size(place)));
    }
    boolean isStruct = !type.pointer() && !declarations.fields(type).isEmpty();
    return new Member(
        field.name(),
        isStruct ? struct(type, place, depth + 1) : builtIn(type, place),
        offset,
        shape);
  }

  private ElementType builtIn(Declarations.Type type, String place) {
    long bytes = size(place);
    ElementType found =
        type.pointer()
            ? ElementType.of(bytes == Long.BYTES ? DType.UINT64 : DType.UINT32, 1)
            : TypeTests.found(ask(TypeTests.whichValue("__typeof__(" + place + ")")))
                // An atomic type is compatible with no other.
                .orElseGet(() -> ElementType.named(type.base()));
    complete &= found.dtype() != null;
    return found;
  }

  private long size(String place) {
    return ask("sizeof(" + place + ")");
  }

  private int ask(String expression) {
    Integer answer = compiler.apply(expression);
    complete &= answer != null;
    return requireNonNullElse(answer, 0);
  }
}
