package io.clserve.server.sweeps;

import static java.util.Objects.requireNonNullElse;

import io.clserve.server.formats.JsonInput;
import io.clserve.server.search.Constraint;
import io.clserve.server.search.ExhaustiveSearch;
import io.clserve.server.search.Grid;
import io.clserve.server.search.GuidedSearch;
import io.clserve.server.search.RandomSearch;
import io.clserve.server.search.SearchSpace;
import io.clserve.server.search.Strategy;
import io.clserve.server.settings.Limits;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Which of a sweep's valid points run.
 *
 * @param maxVariants null for all that {@code clserve.limits.variants} allows
 * @param maxTime after which no further variant starts
 */
record Search(Kind kind, @Nullable Integer maxVariants, @Nullable Duration maxTime, long seed) {
  static final Search ALL = new Search(Kind.EXHAUSTIVE, null, null, 0);

  enum Kind {
    EXHAUSTIVE,
    RANDOM,
    GUIDED;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  static Search read(JsonInput in, Limits limits) {
    var kind = new AtomicReference<>(Kind.GUIDED);
    var numbers = new HashMap<String, Long>();
    in.fields(
        "search",
        List.of("strategy", "maxVariants", "maxMs", "seed"),
        field -> {
          switch (field) {
            case "strategy" -> kind.set(in.choice(field, List.of(Kind.values())));
            case "seed" -> numbers.put(field, in.whole(field, 0));
            default -> numbers.put(field, in.whole(field, 1));
          }
        });
    Long variants = numbers.get("maxVariants");
    if (variants != null && variants > limits.variants()) {
      throw Problem.tooLarge("'maxVariants'", limits.variants(), "variants", "variants")
          .with("field", "maxVariants");
    }
    long longest = limits.maxTimeout().toMillis();
    long millis = numbers.getOrDefault("maxMs", longest);
    if (millis > longest) {
      throw Problem.tooLarge("'maxMs'", longest, "ms", "max-timeout").with("field", "maxMs");
    }
    return new Search(
        kind.get(),
        variants == null ? null : variants.intValue(),
        Duration.ofMillis(millis),
        numbers.getOrDefault("seed", 0L));
  }

  /** Finds the valid points, and refuses a space that has none, or too many to run them all. */
  SearchSpace prune(Grid grid, List<Constraint> constraints, Limits limits) {
    var space = new SearchSpace(grid, constraints, limits.variants());
    OptionalLong valid = space.valid();
    if (valid.orElse(1) == 0) {
      throw Problem.request(
          "where",
          "None of the %d points keeps all rules of 'where', which leaves no variant."
              .formatted(grid.points()));
    }
    boolean runsAll = kind == Kind.EXHAUSTIVE && maxVariants == null;
    if (space.known() == 0 || (valid.isEmpty() && runsAll)) {
      throw new Problem(
              Code.TOO_LARGE,
              "'where' ties too many of the %d points together to test them all%s. A rule prunes as soon as its names have values, so write several rules with few names each, or vary less%s."
                  .formatted(
                      grid.points(),
                      space.known() == 0 ? ", and a sample had none that is valid" : "",
                      space.known() == 0
                          ? ""
                          : ". Or sample them with \"search\": {\"maxVariants\": 200}"))
          .with("field", "where");
    }
    if (runsAll && space.known() > limits.variants()) {
      throw new Problem(
          Code.TOO_LARGE,
          "The sweep has %d variants, over the limit of %d (clserve.limits.variants). Rule some out with 'where', or try only a part with \"search\": {\"maxVariants\": 200}."
              .formatted(valid.orElseThrow(), limits.variants()));
    }
    return space;
  }

  /** How many variants run, if time allows. */
  int total(SearchSpace space, Limits limits) {
    return (int) Math.min(space.known(), requireNonNullElse(maxVariants, limits.variants()));
  }

  Strategy start(SearchSpace space, int total) {
    return switch (kind) {
      case EXHAUSTIVE -> new ExhaustiveSearch(space, total);
      case RANDOM -> new RandomSearch(space, seed);
      case GUIDED -> new GuidedSearch(space, seed);
    };
  }
}
