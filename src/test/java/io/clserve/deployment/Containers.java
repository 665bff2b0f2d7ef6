package io.clserve.deployment;

import com.github.dockerjava.api.model.Capability;
import io.clserve.testing.Server;
import java.util.List;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.utility.DockerImageName;

/** Containers of the image that scripts/test-deployment builds. */
final class Containers {
  private Containers() {}

  /** One with a read-only root, and no capability or way to gain one. */
  static GenericContainer<?> lockedDown(String network) {
    return new GenericContainer<>(DockerImageName.parse("clserve:test"))
        .withImagePullPolicy(_ -> false)
        .withNetworkMode(network)
        .withStartupTimeout(Server.PATIENCE)
        .withCreateContainerCmdModifier(
            create ->
                create
                    .getHostConfig()
                    .withReadonlyRootfs(true)
                    .withCapDrop(Capability.ALL)
                    .withSecurityOpts(List.of("no-new-privileges")));
  }
}
