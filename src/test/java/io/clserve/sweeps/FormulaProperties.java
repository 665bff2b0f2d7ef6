package io.clserve.sweeps;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;

class FormulaProperties {
  @Property(tries = 300, seed = "9")
  void dividingAndMultiplyingGivesTheLeastMultipleThatCovers(
      @ForAll @LongRange(max = 1L << 50) long size,
      @ForAll @LongRange(min = 1, max = 4096) long tile) {
    long covering =
        Formulas.evaluate("global", size + "/ TILE *TILE", Map.of("TILE", Long.toString(tile)));

    assertThat(covering).isBetween(size, size + tile - 1);
    assertThat(covering % tile).isZero();
  }
}
