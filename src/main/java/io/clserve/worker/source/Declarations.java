package io.clserve.worker.source;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The typedefs, structs and unions at a program's file scope. It gives only names and nesting;
 * sizes, offsets and scalar types are the compiler's to tell.
 */
public final class Declarations {
  private static final int MAX_NESTING = 32;
  private static final Pattern QUALIFIER =
      Pattern.compile(
          "(?:__)?(?:const|volatile|restrict|global|local|constant|private)|__generic|__extension__");
  private static final Set<String> WITH_OPERAND =
      Set.of("__attribute__", "__attribute", "__declspec", "_Alignas", "_Pragma", "_Static_assert");
  private static final Set<String> INTEGER_WORDS =
      Set.of("signed", "unsigned", "char", "short", "int", "long");

  /**
   * A type with its typedefs resolved.
   *
   * @param base a built-in type's name, or what identifies a struct
   * @param rank how many array dimensions it has
   * @param pointer whether it, or its array's element, points to the base
   */
  public record Type(String base, int rank, boolean pointer) {}

  /** A member of a struct or union. */
  public record Field(String name, Type type) {}

  private final Macros macros = new Macros();
  private final Map<String, Type> typedefs = new HashMap<>();
  private final Map<String, List<Field>> structs = new HashMap<>();
  private final Map<String, String> spellings = new HashMap<>();
  private int untagged;

  /**
   * @param predefined the driver's macros, with their values
   */
  public Declarations(ProgramText program, Map<String, Integer> predefined) {
    predefined.forEach((name, value) -> macros.define(name + " " + value));
    var tokens = new Cursor(Preprocessor.tokens(program, macros));
    while (tokens.hasNext()) {
      try {
        topLevel(tokens);
      } catch (Unreadable _) {
        // That one declaration stays unknown.
      }
    }
  }

  /** The type that a typedef's name, or a spelling such as {@code struct Node}, stands for. */
  public Type type(String spelling) {
    return typedefs.getOrDefault(spelling, new Type(spelling, 0, false));
  }

  /** A struct's members, with those of its anonymous members among them. Other types have none. */
  public List<Field> fields(Type type) {
    return structs.getOrDefault(type.base, List.of());
  }

  /** How a struct is written in the program, if it has a name. */
  public Optional<String> spelling(Type type) {
    return Optional.ofNullable(spellings.get(type.base));
  }

  /** Whether the name is a macro at the program's end. */
  public boolean isMacro(String name) {
    return macros.isDefined(name);
  }

  private void topLevel(Cursor tokens) {
    if (tokens.take("typedef")) {
      for (Field declared : declarators(tokens, specifiers(tokens, 0))) {
        typedefs.put(declared.name, declared.type);
        if (declared.type.rank == 0 && !declared.type.pointer) {
          spellings.putIfAbsent(declared.type.base, declared.name);
        }
      }
    } else if (isStructKeyword(tokens.peek())) {
      specifiers(tokens, 0);
    } else {
      tokens.skip();
    }
  }

  private Type specifiers(Cursor tokens, int nesting) {
    skipQualifiers(tokens);
    String word = tokens.next();
    Type type =
        isStructKeyword(word) || word.equals("enum") ? tagged(word, tokens, nesting) : type(word);
    for (skipQualifiers(tokens); INTEGER_WORDS.contains(tokens.peek()); skipQualifiers(tokens)) {
      tokens.next();
    }
    return type;
  }

  private Type tagged(String keyword, Cursor tokens, int nesting) {
    skipQualifiers(tokens);
    boolean hasTag = Tokens.isName(tokens.peek());
    String base = keyword + " " + (hasTag ? tokens.next() : Integer.toString(untagged++));
    if (hasTag) {
      spellings.put(base, base);
    }
    if (tokens.peek().equals("{")) {
      Cursor body = tokens.skip();
      if (isStructKeyword(keyword)) {
        structs.put(base, members(body, nesting + 1));
      }
    }
    return new Type(base, 0, false);
  }

  private List<Field> members(Cursor body, int nesting) {
    if (nesting > MAX_NESTING) {
      throw new Unreadable();
    }
    var members = new ArrayList<Field>();
    for (skipQualifiers(body); body.hasNext(); skipQualifiers(body)) {
      if (body.take(";")) {
        continue;
      }
      Type type = specifiers(body, nesting);
      if (body.peek().equals(";") || !body.hasNext()) {
        members.addAll(spellings.containsKey(type.base) ? List.of() : fields(type));
      } else {
        members.addAll(declarators(body, type));
      }
    }
    return members;
  }

  private static List<Field> declarators(Cursor tokens, Type type) {
    var declared = new ArrayList<Field>();
    do {
      boolean pointer = false;
      for (skipQualifiers(tokens); tokens.take("*"); skipQualifiers(tokens)) {
        pointer = true;
      }
      if (!Tokens.isName(tokens.peek())) {
        throw new Unreadable();
      }
      String name = tokens.next();
      int rank = pointer ? 0 : type.rank;
      for (; tokens.peek().equals("["); rank++) {
        tokens.skip();
      }
      skipQualifiers(tokens);
      declared.add(new Field(name, new Type(type.base, rank, pointer || type.pointer)));
    } while (tokens.take(","));
    if (tokens.hasNext()) {
      tokens.require(";");
    }
    return declared;
  }

  /** Passes attributes too. Their effect on the layout shows in the compiler's offsets. */
  private static void skipQualifiers(Cursor tokens) {
    while (WITH_OPERAND.contains(tokens.peek()) || QUALIFIER.matcher(tokens.peek()).matches()) {
      if (WITH_OPERAND.contains(tokens.next())) {
        tokens.skip();
      }
    }
  }

  private static boolean isStructKeyword(String word) {
    return word.equals("struct") || word.equals("union");
  }
}
