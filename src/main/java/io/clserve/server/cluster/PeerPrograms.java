package io.clserve.server.cluster;

import io.clserve.server.programs.Description;
import io.clserve.server.programs.ProgramSource;
import io.clserve.server.programs.Programs;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import java.util.Optional;
import java.util.regex.Pattern;
import org.springframework.stereotype.Component;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.json.JsonMapper;

/** The programs that other replicas hold. */
@Component
public record PeerPrograms(Programs programs, PeerBroadcast broadcast) {
  public static final String SOURCES = "/cluster/programs/";

  private static final String STORED = "/v1/programs/";
  private static final Pattern ID = Pattern.compile("[0-9a-f]{64}");
  private static final JsonMapper JSON =
      JsonMapper.builder(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
                  .build())
          .build();

  /** Makes a program usable here, by fetching its source if need be, and says whether it is. */
  public boolean borrow(Tenant tenant, String id) throws InterruptedException {
    try {
      programs.find(tenant, id);
      return true;
    } catch (Problem _) {
      // It is kept under the hash of what came, so a wrong source cannot pass for this id.
      return any(tenant, SOURCES, id)
          .map(body -> programs.accept(tenant, JSON.readValue(body, ProgramSource.class)))
          .isPresent();
    }
  }

  public Optional<Description> describe(Tenant tenant, String id) throws InterruptedException {
    return any(tenant, STORED, id).map(body -> JSON.readValue(body, Description.class));
  }

  /** Says whether any peer had it. */
  public boolean delete(Tenant tenant, String id) throws InterruptedException {
    return ID.matcher(id).matches() && !broadcast.all(tenant, "DELETE", STORED + id).isEmpty();
  }

  private Optional<byte[]> any(Tenant tenant, String route, String id) throws InterruptedException {
    return ID.matcher(id).matches() ? broadcast.any(tenant, route + id) : Optional.empty();
  }
}
