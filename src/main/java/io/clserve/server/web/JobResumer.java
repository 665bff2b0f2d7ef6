package io.clserve.server.web;

import io.clserve.server.access.Identity;
import io.clserve.server.cluster.ReplicaRouter;
import io.clserve.server.executions.Result;
import io.clserve.server.functions.Catalog;
import io.clserve.server.functions.FunctionVersion;
import io.clserve.server.jobs.JobSubject;
import io.clserve.server.jobs.Resumer;
import io.clserve.shared.model.Tenant;
import org.springframework.stereotype.Component;

/** Hands a stored job's body to the parser of its route. */
@Component
record JobResumer(
    ExecutionController executions,
    FunctionController functions,
    Catalog catalog,
    ReplicaRouter router)
    implements Resumer {
  @Override
  public Acceptor acceptorOf(Tenant tenant, JobSubject subject) throws InterruptedException {
    TaskRoute.Parser parser = parserOf(tenant, subject);
    return (caller, body) -> {
      TaskRoute.Parsed parsed = parser.parse(body);
      router.borrowPrograms(tenant, parsed.execution());
      return parsed.accept().apply(caller);
    };
  }

  private TaskRoute.Parser parserOf(Tenant tenant, JobSubject subject) throws InterruptedException {
    Result.FunctionName called = subject.function();
    if (called != null) {
      FunctionVersion function =
          catalog.find(tenant, called.name(), Integer.toString(called.version()));
      // Its key's rights were checked when it was submitted.
      return body ->
          functions.parseCall(new Identity(tenant, null), function, body, System.nanoTime());
    }
    return subject.kind() == JobSubject.Kind.SWEEP
        ? executions::parseSweep
        : body -> executions.parseExecution(body, System.nanoTime());
  }
}
