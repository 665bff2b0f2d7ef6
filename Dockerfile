# Any image with Maven and a JDK 25, and any with apt.
ARG BUILD_IMAGE=maven:3.9-eclipse-temurin-25
ARG RUNTIME_IMAGE=debian:bookworm-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
# Workers start from this runtime too, and its class archive shortens each start.
RUN jlink --output /opt/java --no-header-files --no-man-pages --generate-cds-archive --add-modules \
    java.base,java.desktop,java.instrument,java.logging,java.management,java.naming,java.net.http,java.security.jgss,java.sql,jdk.jfr,jdk.management,jdk.net,jdk.unsupported \
    && rm /opt/java/lib/server/classes_nocoops*.jsa
ENV MAVEN_OPTS=-XX:TieredStopAtLevel=1
# A build of one empty class fetches just what the real one needs, into a layer that outlives edits.
COPY pom.xml .
RUN mkdir -p src/main/java && echo 'package empty; class Empty {}' >src/main/java/Empty.java \
    && mvn -B -q package -Dmaven.test.skip && rm -r src target
COPY openapi.yaml .
COPY examples examples
COPY src/main src/main
# Without Error Prone, which is for development and slows the compiler.
RUN mvn -B -q --offline package -Dmaven.test.skip -Derrorprone.main=-proc:none

FROM ${RUNTIME_IMAGE}
# More Debian packages, such as another vendor's OpenCL runtime.
ARG PACKAGES=
# PoCL links each kernel with binutils' ld. NVIDIA's container toolkit mounts the driver, but not
# the file that registers it.
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        binutils curl ocl-icd-libopencl1 oclgrind pocl-opencl-icd tini ${PACKAGES} \
    && apt-get clean && rm -r /var/lib/apt/lists/* \
    && echo libnvidia-opencl.so.1 >/etc/OpenCL/vendors/nvidia.icd \
    && useradd --uid 10001 --user-group --home-dir /var/lib/clserve clserve \
    && install -d -o clserve -g clserve /var/lib/clserve
COPY --from=build /opt/java /opt/java
COPY --from=build /src/target/clserve.jar /opt/clserve/clserve.jar
# Ahead-of-time caches, from a short run on PoCL.
COPY scripts/make-aot-caches /opt/clserve/
RUN /opt/clserve/make-aot-caches /opt/java/bin/java /opt/clserve/clserve.jar /opt/clserve/aot

# "utility" brings NVML, for the live readings. GKE mounts the driver under /usr/local/nvidia, and
# does not tell the dynamic linker.
ENV LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}/usr/local/nvidia/lib64 \
    NVIDIA_VISIBLE_DEVICES=all \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    SERVER_ADDRESS=0.0.0.0 \
    CLSERVE_DATADIR=/var/lib/clserve
USER 10001:10001
# Workers load libraries from /tmp. A volume allows that, where Docker's default tmpfs does not.
VOLUME ["/var/lib/clserve", "/tmp"]
EXPOSE 8080
HEALTHCHECK --interval=5s --timeout=5s --start-period=2m \
    CMD curl -sS --fail-with-body --noproxy '*' "http://127.0.0.1:${MANAGEMENT_SERVER_PORT:-${SERVER_PORT:-8080}}/actuator/health/readiness" || exit 1

# tini reaps what killed workers leave, and turns the JVM's status after SIGTERM into 0. The JVM
# would remember DNS answers for 30 s, which hides new peers.
ENTRYPOINT ["tini", "-e", "143", "--", "/opt/java/bin/java", "@/opt/clserve/aot/options", \
    "-XX:+ExitOnOutOfMemoryError", "-Dsun.net.inetaddr.ttl=2", "-Dsun.net.inetaddr.negative.ttl=2", \
    "-jar", "/opt/clserve/clserve.jar"]
