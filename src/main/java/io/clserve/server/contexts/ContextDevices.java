package io.clserve.server.contexts;

import static java.util.Objects.requireNonNullElse;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.clserve.server.buffers.Buffers;
import io.clserve.server.devices.Device;
import io.clserve.server.devices.Inventory;
import io.clserve.server.pool.Caller;
import io.clserve.server.pool.Role;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import io.clserve.shared.protocol.ContextCommand;
import io.clserve.shared.protocol.ContextReply;
import io.clserve.shared.protocol.Reply;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Describes the devices in their drivers' own terms, so that a client can answer every query. */
@Component
public final class ContextDevices {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  /** CL_DEVICE_MAX_MEM_ALLOC_SIZE and CL_DEVICE_GLOBAL_MEM_SIZE. */
  private static final Set<String> MEMORY_SIZES = Set.of("4112", "4127");

  /**
   * The versions of the protocol that this server speaks, and its devices, the default ones first.
   */
  public record Listing(List<Integer> versions, List<Entry> devices) {}

  /**
   * A device.
   *
   * @param info each answer in hexadecimal, by its query's number
   */
  public record Entry(String id, Map<String, String> info, List<Formats> imageFormats) {}

  /** Each format is an order and a channel type. */
  public record Formats(int type, int flags, List<List<Integer>> formats) {}

  private record Key(Tenant tenant, String device) {}

  private final Inventory inventory;
  private final Buffers buffers;

  /** Not shared among tenants, since a tenant's worker gives it. */
  private final Cache<Key, Entry> known = Caffeine.newBuilder().maximumSize(256).build();

  ContextDevices(Inventory inventory, Buffers buffers) {
    this.inventory = inventory;
    this.buffers = buffers;
  }

  public Listing list(Caller caller) throws InterruptedException {
    var entries = new ArrayList<Entry>();
    for (Device device :
        Stream.concat(inventory.defaults().stream(), inventory.devices().stream())
            .distinct()
            .toList()) {
      if (device.brokenReason() == null) {
        var key = new Key(caller.tenant(), device.id());
        Entry entry = known.getIfPresent(key);
        if (entry == null) {
          entry = describe(caller, device);
          known.put(key, entry);
        }
        entries.add(entry);
      }
    }
    if (entries.isEmpty()) {
      throw new Problem(
          Code.DEVICE_UNAVAILABLE,
          requireNonNullElse(inventory.whyNotReady(), "No device works. Try again."));
    }
    return new Listing(List.of(Contexts.VERSION), entries);
  }

  private Entry describe(Caller caller, Device device) throws InterruptedException {
    Reply reply =
        device
            .pool()
            .withWorker(
                caller,
                Role.RUN,
                lease ->
                    lease.worker().inContext(new ContextCommand.Describe(), TIMEOUT, TIMEOUT, 0));
    var raw = (ContextReply.RawDevice) ((Reply.OfContext) reply).reply();
    long maxBytes = buffers.budgetOn(device).maxBytes();
    var info = new LinkedHashMap<String, String>();
    raw.info()
        .forEach(
            (name, value) ->
                info.put(
                    name,
                    HexFormat.of()
                        .formatHex(
                            MEMORY_SIZES.contains(name)
                                ? atMost(value.array(), maxBytes)
                                : value.array())));
    return new Entry(
        device.id(), info, raw.imageFormats().stream().map(ContextDevices::formats).toList());
  }

  private static byte[] atMost(byte[] size, long maxBytes) {
    ByteBuffer number = ByteBuffer.wrap(size.clone()).order(ByteOrder.LITTLE_ENDIAN);
    return number.putLong(0, Math.min(number.getLong(0), maxBytes)).array();
  }

  private static Formats formats(ContextReply.ImageFormats raw) {
    return new Formats(
        raw.type(),
        raw.flags(),
        raw.formats().stream().map(format -> List.of(format.order(), format.type())).toList());
  }
}
