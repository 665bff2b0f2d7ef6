// The device picker, and the devices with their live readings.
/** @import { Device, Devices } from "./types.js" */
import { problemOf, send } from "./api.js";
import { byId, element } from "./dom.js";
import { size } from "./units.js";

const STORED = "clserve.device";
const POLL_MILLIS = 2000;

/**
 * @param {string} name
 * @param {string} text
 * @param {number} [ratio]
 */
function reading(name, text, ratio) {
  const meter = ratio === undefined ? [] : [element("meter", { value: ratio, ariaLabel: name })];
  return element("li", {}, `${name} `, element("b", {}, text), ...meter);
}

/** @param {Device} device */
function readingsOf({ properties = {}, readings = {}, residentBytes }) {
  const {
    utilizationRatio: load,
    memoryUsedBytes: used,
    temperatureCelsius,
    powerWatts,
  } = readings;
  const total = readings.memoryTotalBytes ?? Number(properties.global_mem_size);
  const items = [];
  if (properties.max_compute_units) {
    items.push(reading("compute units", String(properties.max_compute_units)));
  }
  if (load !== undefined) {
    items.push(reading("load", `${Math.round(load * 100)}%`, load));
  }
  if (used !== undefined) {
    items.push(reading("memory", `${size(used)} of ${size(total)}`, used / total));
  } else if (total) {
    items.push(reading("memory", size(total)));
  }
  if (residentBytes !== undefined) {
    items.push(reading("resident buffers", size(residentBytes)));
  }
  if (temperatureCelsius !== undefined) {
    items.push(reading("temperature", `${Math.round(temperatureCelsius)} °C`));
  }
  if (powerWatts !== undefined) {
    items.push(reading("power", `${Math.round(powerWatts)} W`));
  }
  return element("ul", {}, ...items);
}

/** @param {Device} device */
function rowOf(device) {
  return element(
    "article",
    { className: device.usable ? "ok" : "error" },
    element("h3", {}, device.id),
    element("span", { className: "name", title: device.version }, device.name),
    device.usable ? readingsOf(device) : element("p", {}, device.reason ?? ""),
  );
}

export class DevicePanel {
  #panel = byId("devices", HTMLElement);
  #picker = byId("device", HTMLSelectElement);
  #path = "actuator/devices";
  #timer = 0;

  /** @param {() => void} onChoice */
  constructor(onChoice) {
    this.#picker.onchange = () => {
      localStorage.setItem(STORED, this.#picker.value);
      onChoice();
    };
    document.addEventListener("visibilitychange", () => this.refresh());
  }

  /** The chosen device's id, or nothing to let the server choose. */
  get chosen() {
    return this.#picker.value;
  }

  /** Shows the devices, and keeps them current while the page is in view. */
  async refresh() {
    try {
      this.#show(await (await send(this.#path)).json());
    } catch (failure) {
      const { code, detail } = problemOf(failure);
      // Where the actuator has a port of its own, the API still lists the devices.
      if (/route-not-found|http-40[34]/.test(code) && this.#path !== "v1/devices") {
        this.#path = "v1/devices";
        await this.refresh();
        return;
      }
      const needsKey = code === "unauthorized";
      this.#panel.replaceChildren(element("p", {}, needsKey ? "Devices show with a key." : detail));
      if (needsKey) {
        return;
      }
    }
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => document.hidden || this.refresh(), POLL_MILLIS);
  }

  /** @param {Devices} listing */
  #show({ devices, notes }) {
    this.#panel.replaceChildren(...devices.map(rowOf), ...notes.map((n) => element("p", {}, n)));
    const ids = devices.map((device) => device.id);
    const [anyDevice, ...listed] = this.#picker.options;
    // Replacing the options would close the picker under the user's hand.
    if (String(listed.map((option) => option.value)) !== String(ids)) {
      const options = devices.map(({ id, name }) => new Option(`${id}: ${name}`, id));
      this.#picker.replaceChildren(anyDevice, ...options);
      this.#picker.value = ids.find((id) => id === localStorage.getItem(STORED)) ?? "";
    }
  }
}
