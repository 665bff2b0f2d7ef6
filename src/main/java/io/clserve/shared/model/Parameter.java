package io.clserve.shared.model;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One parameter of a kernel.
 *
 * @param declaredType as the kernel spells it, typedefs and all
 * @param readOnly whether the kernel cannot write through it
 * @param element what a pointer points to, or the type of anything else
 */
public record Parameter(
    String name, String declaredType, Space space, boolean readOnly, ElementType element) {
  private static final Pattern IMAGE = Pattern.compile("image[123]d\\w*_t");

  private static final Pattern ROW = Pattern.compile("\\b(unsigned )?(\\w+) ?(?:\\(\\*\\))?\\[");

  /** OpenCL's address spaces. Images are global. */
  public enum Space {
    PRIVATE,
    GLOBAL,
    CONSTANT,
    LOCAL;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public boolean isImage() {
    return element.name().startsWith("image") && IMAGE.matcher(element.name()).matches();
  }

  public boolean isSampler() {
    return element.name().equals("sampler_t");
  }

  /** Its type with typedefs resolved. */
  public String type() {
    return element.name() + (space == Space.PRIVATE || isImage() ? "" : "*");
  }

  /**
   * The scalar type of an array's rows, as in {@code float m[][4]}, if the driver spells it out.
   */
  public @Nullable DType rowType() {
    Matcher row = ROW.matcher(declaredType);
    return row.find()
        ? ElementType.named((row.group(1) == null ? "" : "u") + row.group(2)).dtype()
        : null;
  }

  public Parameter withName(String other) {
    return new Parameter(other, declaredType, space, readOnly, element);
  }

  public Parameter withElement(ElementType resolved) {
    return new Parameter(name, declaredType, space, readOnly, resolved);
  }
}
