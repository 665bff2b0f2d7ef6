package io.clserve.server.functions;

import static java.util.Objects.requireNonNull;

import io.clserve.server.plans.ExecutionRequest;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One version of a function. It never changes, so a call that holds it sees no other. */
public final class FunctionVersion {
  private static final Logger LOG = LoggerFactory.getLogger(FunctionVersion.class);

  private final FunctionId id;
  private final int number;
  private final Definition definition;
  private final ReentrantLock checking = new ReentrantLock();
  private volatile @Nullable FunctionSignature signature;
  private volatile @Nullable String fault;
  private volatile boolean retired;

  FunctionVersion(FunctionId id, int number, Definition definition) {
    this.id = id;
    this.number = number;
    this.definition = definition;
  }

  public FunctionId id() {
    return id;
  }

  public int number() {
    return number;
  }

  Definition definition() {
    return definition;
  }

  public ExecutionRequest execution() {
    return definition.execution();
  }

  /** Builds it unless that has been tried, and says whether it can be called. */
  boolean check(DefinitionChecker checker) throws InterruptedException {
    checking.lockInterruptibly();
    try {
      if (isUnchecked()) {
        signature = checker.check(id.owner(), definition);
      }
    } catch (Problem problem) {
      if (problem.status() >= 500
          || problem.code() == Code.OVERLOADED
          || problem.code() == Code.OUTCOME_UNKNOWN) {
        throw problem; // The server's fault, which may pass.
      }
      fault = problem.detail();
    } catch (RuntimeException e) {
      LOG.error("Checking version {} of {} failed", number, id, e);
      fault = Problem.internal().detail();
    } finally {
      checking.unlock();
    }
    return isCallable();
  }

  boolean isUnchecked() {
    return signature == null && fault == null;
  }

  boolean isCallable() {
    return signature != null;
  }

  /** Why it did not pass its check, if it did not. */
  @Nullable String fault() {
    return fault;
  }

  /** Of one that is callable. */
  FunctionSignature signature() {
    return requireNonNull(signature);
  }

  /** Whether it has been deleted or replaced. Calls that already hold it still run. */
  public boolean isRetired() {
    return retired;
  }

  void retire() {
    retired = true;
  }
}
