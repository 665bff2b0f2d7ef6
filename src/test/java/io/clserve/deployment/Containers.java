package io.clserve.deployment;

import com.github.dockerjava.api.model.Capability;
import java.time.Duration;
import java.util.List;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.utility.DockerImageName;

/** Containers of the image that scripts/test-deployment builds. */
final class Containers {
  /** A container gets little of a busy machine's processor time. */
  static final Duration STARTUP = Duration.ofMinutes(5);

  private Containers() {}

  /** One with a read-only root, and no capability or way to gain one. */
  static GenericContainer<?> lockedDown(String network) {
    return new GenericContainer<>(DockerImageName.parse("clserve:test"))
        .withImagePullPolicy(_ -> false)
        .withNetworkMode(network)
        .withStartupTimeout(STARTUP)
        .withCreateContainerCmdModifier(
            create ->
                create
                    .getHostConfig()
                    .withReadonlyRootfs(true)
                    .withCapDrop(Capability.ALL)
                    .withSecurityOpts(List.of("no-new-privileges")));
  }
}
