package io.clserve.server.contexts;

import io.clserve.server.pool.Caller;
import io.clserve.server.programs.Build;
import io.clserve.server.programs.Builds;
import io.clserve.server.programs.Program;
import io.clserve.server.programs.Units;
import io.clserve.server.requests.Body;
import io.clserve.server.requests.RequestParser;
import io.clserve.server.settings.Limits;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.KernelInfo;
import io.clserve.shared.model.Problem;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.ContextCommand;
import io.clserve.shared.protocol.ContextReply;
import io.clserve.shared.protocol.Reply;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.springframework.stereotype.Component;

/**
 * Builds a context's programs. As a rule the tenant's build workers compile, and the context's
 * worker loads their binary. But PoCL makes a binary by generating code for every kernel, which a
 * launch then generates again. So there the context's worker compiles, as a local program would.
 */
@Component
public record ContextPrograms(Builds builds, RequestParser requests, Limits limits) {
  /** The faults of the program itself, as opposed to those of the request or the server. */
  private static final Set<Code> OF_PROGRAM =
      Set.of(Code.BUILD_FAILED, Code.BUILD_TIMEOUT, Code.INVALID_REQUEST);

  /** The end of a build, with OpenCL's error code. */
  public record Outcome(int status, String log, List<KernelDescription> kernels) {}

  public Outcome build(Caller caller, RemoteContext context, Body body)
      throws InterruptedException {
    ProgramRequest request =
        requests.metered(body, () -> ProgramRequest.parse(body.bytes(), limits));
    try {
      var units = new Units(request.sources(), context.device());
      return context.device().info().isPocl()
          ? byOwnWorker(caller, context, request, units)
          : byBuildWorker(caller, context, request, units);
    } catch (Problem problem) {
      if (!OF_PROGRAM.contains(problem.code())) {
        throw problem;
      }
      return failed(request.action, problem);
    }
  }

  private Outcome byOwnWorker(
      Caller caller, RemoteContext context, ProgramRequest request, Units units)
      throws InterruptedException {
    ContextCommand command =
        switch (request.action) {
          case BUILD -> new ContextCommand.Build(units.build());
          case COMPILE -> new ContextCommand.Link(units.link(null));
          case LINK -> new ContextCommand.Link(units.link(request.linkOptions));
        };
    return context.compile(
        caller,
        limits.buildTimeout(),
        worker -> load(context, worker, request, units.result(worker.send(command))));
  }

  private Outcome byBuildWorker(
      Caller caller, RemoteContext context, ProgramRequest request, Units units)
      throws InterruptedException {
    Build build =
        switch (request.action) {
          case BUILD ->
              builds.get(caller, new Program(units.sources().getFirst()), units.device()).build();
          case COMPILE -> builds.link(caller, units, null);
          case LINK -> builds.link(caller, units, request.linkOptions);
        };
    return load(context, command -> context.inTurn(caller, command), request, build);
  }

  private static Outcome failed(ProgramRequest.Action action, Problem problem) {
    Map<String, Object> fields = problem.body();
    String log = String.valueOf(fields.getOrDefault("log", problem.detail()));
    boolean badOptions =
        "options".equals(fields.get("field")) || log.startsWith(Command.Compile.BAD_OPTIONS);
    return new Outcome(badOptions ? action.badOptions : action.failure, log, List.of());
  }

  private static Outcome load(
      RemoteContext context, RemoteContext.Channel worker, ProgramRequest request, Build build)
      throws InterruptedException {
    if (request.action == ProgramRequest.Action.COMPILE) {
      return new Outcome(0, build.log(), List.of());
    }
    List<KernelInfo> kernels = build.kernels();
    Reply reply =
        worker.send(
            new ContextCommand.Load(
                request.id, build.load().binary(), build.load().flags(), kernels));
    if (reply instanceof Reply.OfContext(ContextReply.Refused(int status, String message))) {
      return new Outcome(status, message, List.of());
    }
    List<ContextReply.KernelTraits> traits =
        context.expect(ContextReply.Loaded.class, reply).kernels();
    return new Outcome(
        0,
        build.log(),
        IntStream.range(0, kernels.size())
            .mapToObj(index -> KernelDescription.of(kernels.get(index), traits.get(index)))
            .toList());
  }
}
