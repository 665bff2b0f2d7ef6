package io.clserve.server.programs;

import static java.util.Objects.requireNonNullElse;

import io.clserve.shared.model.Code;
import io.clserve.shared.model.DeviceInfo;
import io.clserve.shared.model.Problem;
import io.clserve.shared.protocol.Command;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Build options, taken from an allow-list. Defines become lines ahead of the source, because
 * drivers differ in how they split and quote options.
 *
 * @param folders where to look for headers, within the program's own
 */
record BuildOptions(String defines, List<String> folders, List<String> flags) {
  private static final int MAX_CHARS = 64 << 10;
  private static final Pattern FLAG =
      Pattern.compile("-cl-[\\w+-][\\w.+=,-]*|-g|-w|-Werror|-W(no-)?(error=)?[a-z][a-z0-9+-]*");

  private static final Pattern VENDORS_FLAG = Pattern.compile("-cl-(nv|intel)-.*");

  /**
   * Oclgrind's compiler needs to be told the features of OpenCL C 3.0. Its interpreter has no
   * generic pointers, and so nothing that depends on them.
   */
  private static final String SIMULATOR_FEATURES =
      "-cl-ext=+all,-__opencl_c_generic_address_space,-__opencl_c_pipes,-__opencl_c_device_enqueue";

  private static final Pattern DEFINE =
      Pattern.compile("([A-Za-z_]\\w*(?:\\([\\w, .]*\\))?)(?:=([^\\r\\n\\x00]*+)(?<!\\\\))?");

  static BuildOptions of(ProgramSource program) {
    if (program.options().length() > MAX_CHARS) {
      throw new Problem(
          Code.TOO_LARGE,
          "The options are over the limit of %d characters. Move defines into a header."
              .formatted(MAX_CHARS));
    }
    var defines = new StringBuilder();
    var folders = new ArrayList<String>();
    var flags = new ArrayList<String>();
    for (Iterator<String> words = words(program.options()).iterator(); words.hasNext(); ) {
      String word = words.next();
      if (word.matches("(?s)-[DUI].*")) {
        String value = word.length() == 2 && words.hasNext() ? words.next() : word.substring(2);
        switch (word.charAt(1)) {
          case 'I' -> folder(value, program).ifPresent(folders::add);
          default -> defines.append(define(value, word.charAt(1) == 'D'));
        }
      } else if (FLAG.matcher(word).matches()) {
        flags.add(word);
      } else {
        throw Problem.request(
            "options",
            "The build option %s is not allowed. Options can be -D, -U, -I for a folder of 'headers', -cl-*, -g, -w and -W*."
                .formatted(Problem.quote(word)));
      }
    }
    return new BuildOptions(defines.toString(), folders, flags);
  }

  Command.Compile commandFor(ProgramSource source, DeviceInfo device) {
    return new Command.Compile(
        defines, source.source(), source.headers(), folders, flagsFor(device));
  }

  /** The flags as this device's compiler takes them. */
  String flagsFor(DeviceInfo device) {
    var taken = new ArrayList<>(flags);
    // No debugger can attach to a worker, and not every driver knows this option.
    taken.removeIf("-g"::equals);
    if (device.isSimulator()) {
      taken.removeIf(VENDORS_FLAG.asMatchPredicate());
      if (standard().equals("CL3.0")) {
        taken.add(SIMULATOR_FEATURES);
      }
    }
    return String.join(" ", taken);
  }

  /** The version of the language, as {@code -cl-std} spells it. */
  String standard() {
    return flags.stream()
        .filter(flag -> flag.startsWith("-cl-std="))
        .map(flag -> flag.substring("-cl-std=".length()).toUpperCase(Locale.ROOT))
        .reduce("CL1.2", (_, last) -> last);
  }

  /** Whether kernels built with them need 'local' to divide 'global', whatever the device. */
  boolean requireUniformGroups() {
    return standard().startsWith("CL1.") || flags.contains("-cl-uniform-work-group-size");
  }

  private static String define(String text, boolean defined) {
    Matcher define = DEFINE.matcher(text);
    if (!define.matches()) {
      throw Problem.request(
          "options",
          "%s is not a define of the form NAME or NAME=VALUE.".formatted(Problem.quote(text)));
    }
    String undefine = "#undef " + define.group(1).replaceFirst("\\(.*", "") + "\n";
    return defined
        ? undefine
            + "#define "
            + define.group(1)
            + " "
            + requireNonNullElse(define.group(2), "1")
            + "\n"
        : undefine;
  }

  private static Optional<String> folder(String given, ProgramSource program) {
    String folder = given.replaceFirst("^\\./", "").replaceFirst("(?<=.)/$", "");
    if (given.equals(".") || given.equals("./")) {
      return Optional.empty();
    }
    if (program.headers().keySet().stream().noneMatch(name -> name.startsWith(folder + "/"))) {
      throw Problem.request(
          "options",
          "-I %s names no folder of this program's headers, and the server's files cannot be included. Send headers in 'headers'."
              .formatted(Problem.quote(given)));
    }
    return Optional.of(folder);
  }

  /** Splits as a shell does: quotes group, and a backslash keeps a quote. */
  private static List<String> words(String options) {
    var words = new ArrayList<String>();
    var word = new StringBuilder();
    char quote = 0;
    for (int i = 0; i <= options.length(); i++) {
      char c = i < options.length() ? options.charAt(i) : ' ';
      if (c == '\\'
          && quote != '\''
          && i + 1 < options.length()
          && "\"' \\".indexOf(options.charAt(i + 1)) >= 0) {
        word.append(options.charAt(++i));
      } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
        quote = quote == 0 ? c : 0;
      } else if (quote != 0 || !Character.isWhitespace(c)) {
        word.append(c);
      } else if (!word.isEmpty()) {
        words.add(word.toString());
        word.setLength(0);
      }
    }
    if (quote != 0) {
      throw Problem.request("options", "The options have a " + quote + " that is never closed.");
    }
    return words;
  }
}
