package io.clserve.server.programs;

import static java.util.stream.Collectors.toSet;

import io.clserve.shared.model.KernelInfo;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Gives back the names that a source uses. PoCL's macros turn each word that is also a built-in
 * function, such as {@code length}, into {@code _cl_length}.
 */
final class UsersNames {
  private static final Pattern RENAMED = Pattern.compile("\\b_cl_(\\w+)");

  /** With no word boundary, since an option can be -D_cl_name. */
  private static final Pattern OWN = Pattern.compile("_cl_\\w+");

  /** Names that have the prefix in the source already. */
  private final Set<String> own;

  UsersNames(List<ProgramSource> sources) {
    own =
        sources.stream()
            .flatMap(ProgramSource::texts)
            .flatMap(text -> OWN.matcher(text).results())
            .map(MatchResult::group)
            .collect(toSet());
  }

  String in(String text) {
    return RENAMED.matcher(text).replaceAll(name -> name.group(own.contains(name.group()) ? 0 : 1));
  }

  KernelInfo in(KernelInfo kernel) {
    return kernel.with(
        in(kernel.name()),
        kernel.parameters().stream().map(each -> each.withName(in(each.name()))).toList());
  }
}
