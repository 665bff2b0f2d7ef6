package io.clserve.server.web;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Random nests of steps give what a plain interpreter of the same steps gives. */
class LoopProperties {
  private static final int LENGTH = 8;
  private static final List<String> NAMES = List.of("a", "b", "c");

  private record Term(String text, IntSupplier value) {}

  private record Model(String json, Runnable effect) {}

  private final Random random = new Random(14);
  private final Map<String, int[]> buffers = new HashMap<>();
  private final int[] variables = new int[3];

  /** From 0 to below a bound. Inside a loop it mostly follows a variable. */
  private Term term(int depth, int bound) {
    int number = random.nextInt(bound);
    if (depth == 0 || random.nextInt(4) == 0) {
      return new Term(Integer.toString(number), () -> number);
    }
    int loop = random.nextInt(depth);
    return new Term(
        "'(i%d + %d) %% %d'".formatted(loop, number, bound),
        () -> Math.floorMod(variables[loop] + number, bound));
  }

  private Model steps(int depth) {
    List<Model> steps = Stream.generate(() -> step(depth)).limit(1 + random.nextInt(4)).toList();
    return new Model(
        steps.stream().map(Model::json).collect(joining(", ", "[", "]")),
        () -> steps.forEach(step -> step.effect.run()));
  }

  private Model step(int depth) {
    int pick = random.nextInt(NAMES.size());
    String first = NAMES.get(pick);
    String second = NAMES.get((pick + 1) % NAMES.size());
    Term at = term(depth, LENGTH / 2);
    Term count = term(depth, LENGTH / 2 + 1);
    Term number = term(depth, LENGTH / 2);
    String view =
        "{'buffer': '%s', 'offset': %s, 'length': %s}".formatted(first, at.text, count.text);
    Consumer<IntConsumer> overView =
        action ->
            IntStream.range(0, count.value.getAsInt())
                .forEach(i -> action.accept(at.value.getAsInt() + i));
    return switch (random.nextInt(depth < variables.length ? 7 : 5)) {
      case 0 ->
          new Model(
              "{'fill': %s, 'value': %s}".formatted(view, number.text),
              () -> overView.accept(i -> buffers.get(first)[i] = number.value.getAsInt()));
      case 1 ->
          new Model(
              "{'copy': %s, 'to': {'buffer': '%s', 'offset': %s}}"
                  .formatted(view, second, number.text),
              () ->
                  System.arraycopy(
                      buffers.get(first),
                      at.value.getAsInt(),
                      buffers.get(second),
                      number.value.getAsInt(),
                      count.value.getAsInt()));
      case 2 ->
          new Model(
              "{'swap': ['%s', '%s']}".formatted(first, second),
              () -> buffers.put(first, buffers.put(second, buffers.get(first))));
      case 3, 4 ->
          new Model(
              "{'global': %s, 'offset': %s, 'local': 1, 'args': [{'buffer': '%s'}, %s]}"
                  .formatted(count.text, at.text, first, number.text),
              () -> overView.accept(i -> buffers.get(first)[i] += number.value.getAsInt()));
      default -> loop(depth, at, count);
    };
  }

  private Model loop(int depth, Term from, Term to) {
    int by = List.of(1, 1, 2, -1).get(random.nextInt(4));
    Model body = steps(depth + 1);
    return new Model(
        "{'for': 'i%d', 'from': %s, 'to': %s, 'by': %d, 'steps': %s}"
            .formatted(depth, from.text, to.text, by, body.json),
        () -> {
          int end = to.value.getAsInt();
          for (int i = from.value.getAsInt(); by > 0 ? i < end : i > end; i += by) {
            variables[depth] = i;
            body.effect.run();
          }
        });
  }

  @Test
  void aWorkerAgreesWithAnInterpreter() {
    Client client = Server.shared().client();
    for (int trial = 0; trial < 100; trial++) {
      NAMES.forEach(name -> buffers.put(name, random.ints(LENGTH, 0, 100).toArray()));
      String declared =
          NAMES.stream()
              .map(
                  name ->
                      "'%s': {'dtype': 'int32', 'data': %s}"
                          .formatted(name, Arrays.toString(buffers.get(name))))
              .collect(joining(", "));
      Model model = steps(0);
      // Past some dozens of steps, a worker changes between two queues.
      int repeat = trial % 5 == 0 ? 41 : 1;

      Answer answer =
          client.run(
              Kernels.ADD,
              "'buffers': {%s}, 'outputs': ['a', 'b', 'c'], 'repeat': %d, 'steps': %s"
                  .formatted(declared, repeat, model.json));

      IntStream.range(0, repeat).forEach(_ -> model.effect.run());
      for (String name : NAMES) {
        assertThat(answer.data(name))
            .as(model.json)
            .isEqualTo(Arrays.toString(buffers.get(name)).replace(" ", ""));
      }
    }
  }
}
