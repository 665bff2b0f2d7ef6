import io.clserve.server.search.Constraint;
import io.clserve.server.search.Grid;
import io.clserve.server.search.GuidedSearch;
import io.clserve.server.search.RandomSearch;
import io.clserve.server.search.SearchSpace;
import io.clserve.server.search.Strategy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Runs one of the server's strategies against recorded times, and prints how many points it needs
 * to get within 5% of the best. Its arguments are the recording and the strategy.
 */
public final class Replay {
  private static final double NEAR = 1.05;
  private static final int SEEDS = 100;

  /** A sweep on 16 cores has chosen this many points whose times it does not have yet. */
  private static final int AHEAD = 8;

  private final Map<Long, Double> times = new HashMap<>();
  private final SearchSpace space;

  /** Each row has a point's values, and then its time, which is empty if it failed. */
  private Replay(List<String[]> rows) {
    List<Integer> axes = IntStream.range(0, rows.getFirst().length - 1).boxed().toList();
    List<List<Long>> values =
        axes.stream()
            .map(axis -> rows.stream().map(row -> Long.valueOf(row[axis])).distinct().sorted())
            .map(sorted -> sorted.toList())
            .toList();
    var grid = new Grid(values.stream().map(List::size).toList());
    for (String[] row : rows) {
      int[] coordinates =
          axes.stream()
              .mapToInt(axis -> values.get(axis).indexOf(Long.valueOf(row[axis])))
              .toArray();
      String time = row[axes.size()];
      times.put(
          grid.point(coordinates), time.isEmpty() ? Strategy.FAILED : Double.parseDouble(time));
    }
    var recorded =
        new Constraint(Set.copyOf(axes), () -> 1, at -> times.containsKey(grid.point(at)));
    space = new SearchSpace(grid, List.of(recorded), rows.size());
  }

  private int pointsNeeded(Strategy strategy) {
    double goal = NEAR * Collections.min(times.values());
    var ahead = new ArrayDeque<Long>();
    for (int tried = 1; ; tried++) {
      long point = strategy.next().orElseThrow();
      if (times.get(point) <= goal) {
        return tried;
      }
      ahead.add(point);
      if (ahead.size() > AHEAD) {
        long measured = ahead.remove();
        strategy.learn(measured, times.get(measured));
      }
    }
  }

  public static void main(String[] arguments) throws IOException {
    List<String> lines = Files.readAllLines(Path.of(arguments[0]));
    var replay = new Replay(lines.stream().skip(1).map(line -> line.split(",", -1)).toList());
    int[] needed =
        IntStream.rangeClosed(1, SEEDS)
            .mapToObj(
                seed ->
                    arguments[1].equals("guided")
                        ? new GuidedSearch(replay.space, seed)
                        : new RandomSearch(replay.space, seed))
            .mapToInt(replay::pointsNeeded)
            .sorted()
            .toArray();
    System.out.printf(
        "{\"valid\": %d, \"median_points\": %d, \"p90_points\": %d, \"most_points\": %d}%n",
        replay.times.size(), needed[SEEDS / 2 - 1], needed[SEEDS * 9 / 10 - 1], needed[SEEDS - 1]);
  }
}
