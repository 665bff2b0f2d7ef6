package io.clserve.server.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.clserve.server.functions.FunctionFolder;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import org.springframework.stereotype.Component;

/** Keeps the replicas' functions the same, which takes a folder that they all share. */
@Component
public final class PeerFunctions {
  public static final String PROBES = "/cluster/functions/probes/";
  public static final String REFRESH = "/cluster/functions/refresh";

  private final Peers peers;
  private final PeerBroadcast broadcast;
  private final FunctionFolder folder;

  PeerFunctions(Peers peers, PeerBroadcast broadcast, FunctionFolder folder) {
    this.peers = peers;
    this.broadcast = broadcast;
    this.folder = folder;
  }

  /** Refuses a change that could not be written, or that some replica would not see. */
  public void requireChangeable(Tenant tenant) throws InterruptedException {
    folder.requireWritable();
    if (!peers.isCluster()) {
      return;
    }
    String probe = folder.addProbe();
    try {
      if (broadcast.all(tenant, "GET", PROBES + probe).stream()
          .anyMatch(seen -> !Boolean.parseBoolean(new String(seen, UTF_8)))) {
        throw new Problem(
            Code.FUNCTIONS_READ_ONLY,
            "The replicas do not share one folder of functions, so a change would reach only this"
                + " one. Give them a shared volume as clserve.functions-dir, or the chart's"
                + " 'functions' value.");
      }
    } finally {
      folder.removeProbe(probe);
    }
  }

  /** Returns once every replica that answers has read the folder again. */
  public void announceChange(Tenant tenant) throws InterruptedException {
    var _ = broadcast.all(tenant, "POST", REFRESH);
  }
}
