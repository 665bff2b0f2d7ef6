package io.clserve.server.sensors;

import java.io.IOException;

/** Reads one device. A read can block for as long as the device hangs. */
interface Sensor {
  Readings read() throws IOException;
}
