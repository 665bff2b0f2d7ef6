package io.clserve.programs;

import io.clserve.model.KernelInfo;
import java.util.regex.Pattern;

/**
 * Gives back the names that a source uses. PoCL's macros turn each word that is also a built-in
 * function, such as {@code length}, into {@code _cl_length}.
 */
record UsersNames(ProgramSource source) {
  private static final Pattern RENAMED = Pattern.compile("\\b_cl_(\\w+)");

  String in(String text) {
    return RENAMED
        .matcher(text)
        .replaceAll(name -> name.group(source.mentions(name.group()) ? 0 : 1));
  }

  KernelInfo in(KernelInfo kernel) {
    return kernel.with(
        in(kernel.name()),
        kernel.parameters().stream().map(each -> each.withName(in(each.name()))).toList());
  }
}
