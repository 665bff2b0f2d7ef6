package io.clserve.server.sensors;

import java.io.IOException;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads one sensor over and over, so that nobody else ever waits for a hung device. */
final class Poller implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Poller.class);
  private static final int INTERVALS_UNTIL_STALE = 10;

  private record Sample(Readings readings, long takenNanos) {}

  private final String device;
  private final Sensor sensor;
  private final Duration interval;
  private final Thread thread;
  private volatile Sample last = new Sample(Readings.NONE, System.nanoTime());

  Poller(String device, Sensor sensor, Duration interval) {
    this.device = device;
    this.sensor = sensor;
    this.interval = interval;
    // A native call that hangs would keep a virtual thread's carrier from the requests.
    this.thread = Thread.ofPlatform().daemon().name("readings-" + device).start(this::poll);
  }

  /** None once the device has stopped answering: old values would pass for a healthy device's. */
  Readings latest() {
    Sample sample = last;
    return System.nanoTime() - sample.takenNanos > INTERVALS_UNTIL_STALE * interval.toNanos()
        ? Readings.NONE
        : sample.readings;
  }

  private void poll() {
    boolean failing = false;
    try {
      while (true) {
        try {
          last = new Sample(sensor.read(), System.nanoTime());
          failing = false;
        } catch (IOException | RuntimeException e) {
          last = new Sample(Readings.NONE, System.nanoTime());
          if (!failing) {
            LOG.warn("{} has no live readings: {}", device, e.getMessage());
          }
          failing = true;
        }
        Thread.sleep(interval);
      }
    } catch (InterruptedException _) {
      // Closed.
    }
  }

  @Override
  public void close() {
    thread.interrupt();
  }
}
