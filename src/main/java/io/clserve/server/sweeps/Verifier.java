package io.clserve.server.sweeps;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.clserve.server.executions.OutputSelection;
import io.clserve.server.executions.PreparedRun;
import io.clserve.server.executions.RunInputs;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Decides what a sweep's outputs are compared with: the expected values, the unvaried execution's
 * outputs, or else those that most variants give.
 *
 * <p>The last is found by the Boyer-Moore majority vote, which keeps only one candidate's outputs.
 * When the candidate changes, earlier verdicts are out of date, and the sweep must renew them.
 */
final class Verifier implements AutoCloseable {
  /** By this many votes, a candidate is unlikely to be overtaken in a random sample. */
  private static final int CLEAR_LEAD = 8;

  /**
   * What outputs were compared with.
   *
   * @param kind {@code expect}, {@code execution} or {@code variant}
   * @param candidate the variant whose outputs they are, if the variants vote
   */
  record Basis(String kind, @Nullable Long candidate) {
    static final Basis EXPECT = new Basis("expect", null);
    static final Basis EXECUTION = new Basis("execution", null);
  }

  /**
   * @param basis null if there was nothing to compare with, or no longer is
   */
  record Judgement(@Nullable Basis basis, Reference.Verdict verdict) {
    Judgement and(Judgement other) {
      return new Judgement(
          Objects.equals(basis, other.basis) ? basis : null, verdict.and(other.verdict));
    }
  }

  /** How the choice of a reference stands: the present one, and by how many votes it leads. */
  record Standing(@Nullable Basis basis, int lead) {}

  private final SweepRequest request;
  private final RunInputs inputs;
  private final SweepMemory memory;

  @GuardedBy("this")
  private final Reference reference;

  // Written under the lock, and read without it, since a comparison can hold it for seconds.
  private volatile @Nullable Basis basis;
  private final AtomicInteger lead = new AtomicInteger();

  Verifier(SweepRequest request, RunInputs inputs, SweepMemory memory) {
    this.request = request;
    this.inputs = inputs;
    this.memory = memory;
    this.reference = new Reference(memory, request.tolerance());
    this.basis = request.expect().isEmpty() ? null : Basis.EXPECT;
  }

  /**
   * Selects the outputs to compare, takes memory for them, and fits the expected values to them.
   */
  synchronized void reserve(PreparedRun run) throws InterruptedException {
    OutputSelection outputs = run.outputs();
    outputs.leaveOutPadding();
    if (!request.expect().isEmpty()) {
      outputs.select("expect", request.expect().keySet());
    } else if (request.execution().outputs() == null) {
      outputs.addWrittenResidents();
    }
    memory.reserveFor(run, Reference.bytesFor(request.expect(), outputs.layouts()));
    fitExpected(run);
    run.reserve(memory);
  }

  @GuardedBy("this")
  private void fitExpected(PreparedRun run) throws InterruptedException {
    if (!request.expect().isEmpty()) {
      reference.expect(request.expect(), run.outputs().layouts(), inputs);
    }
  }

  synchronized void adopt(PreparedRun run, Basis next) {
    // If the copy finds no room, the earlier one is gone too.
    basis = null;
    lead.set(0);
    reference.copy(run.tensors());
    basis = next;
  }

  synchronized Judgement judge(PreparedRun run) throws InterruptedException {
    fitExpected(run);
    return new Judgement(basis, reference.judge(run.tensors()));
  }

  /** Judges a variant's outputs, and counts them as its vote if the variants vote. */
  synchronized Judgement vote(PreparedRun run, long index) throws InterruptedException {
    Judgement judgement = judge(run);
    if (basis == null || (isByVote() && lead.get() == 0 && judgement.verdict.mismatch() != null)) {
      adopt(run, new Basis("variant", index));
      judgement = judge(run);
    }
    lead.addAndGet(judgement.verdict.mismatch() == null ? 1 : -1);
    return judgement;
  }

  /** Takes up a vote from before a restart, given a new run of its candidate. */
  synchronized void resume(PreparedRun candidate, Standing standing) {
    adopt(candidate, requireNonNull(standing.basis));
    lead.set(standing.lead);
  }

  Standing standing() {
    return new Standing(basis, lead.get());
  }

  synchronized List<String> outputsOfOnlyNaN() {
    return reference.outputsOfOnlyNaN();
  }

  /** Null while nothing has run. */
  @Nullable Basis basis() {
    return basis;
  }

  boolean isByVote() {
    Basis present = basis;
    return present == null || present.candidate != null;
  }

  /** Whether its verdicts are likely to stand. */
  boolean isSettled() {
    return !isByVote() || lead.get() >= CLEAR_LEAD;
  }

  @Override
  public synchronized void close() {
    reference.close();
  }
}
