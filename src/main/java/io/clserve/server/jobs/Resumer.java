package io.clserve.server.jobs;

import io.clserve.server.executions.Task;
import io.clserve.server.pool.Caller;
import io.clserve.server.requests.Body;
import io.clserve.shared.model.Tenant;

/** Makes the task of a stored job again, as the route that accepted it did. */
public interface Resumer {
  /** Finds what the route named, which may wait for a function to be built. */
  Acceptor acceptorOf(Tenant tenant, JobSubject subject) throws InterruptedException;

  /** Parses a body and accepts its task, which retains the body's segment. */
  interface Acceptor {
    Task accept(Caller caller, Body body) throws InterruptedException;
  }
}
