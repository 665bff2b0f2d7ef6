// The device picker, and the devices with their live readings.
/** @import { Device, Devices } from "./types.js" */
import { get, problemOf } from "./api.js";
import { byId, element, redraw } from "./dom.js";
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
function propertiesOf({ properties, extensions }) {
  const entries = Object.entries({ ...properties, ...(extensions && { extensions }) });
  const rows = entries.flatMap(([name, value]) => [
    element("dt", {}, name),
    element("dd", {}, [value].flat().join(", ") || "none"),
  ]);
  const title = element("summary", {}, "All properties");
  return element("details", {}, title, element("dl", {}, ...rows));
}

/** @param {Device} device */
function rowOf(device) {
  return element(
    "article",
    { className: device.usable ? "ok" : "error", id: `device-${device.id}` },
    element("h3", {}, device.id),
    element("span", { className: "name", title: device.version }, device.name),
    device.usable ? readingsOf(device) : element("p", {}, device.reason ?? ""),
    propertiesOf(device),
  );
}

export class DevicePanel {
  #panel = byId("devices", HTMLElement);
  #picker = byId("device", HTMLSelectElement);
  #hasActuator = true;
  #timer = 0;

  /** @param {() => void} onChoice */
  constructor(onChoice) {
    this.#picker.onchange = () => {
      this.chosen = this.#picker.value;
      onChoice();
    };
    document.addEventListener("visibilitychange", () => this.refresh());
  }

  /** The chosen device's id, or nothing to let the server choose. */
  get chosen() {
    return this.#picker.value;
  }

  set chosen(id) {
    this.#picker.value = id;
    localStorage.setItem(STORED, id);
  }

  /** Shows the devices, and keeps them current while the page is in view. */
  async refresh() {
    try {
      this.#show(await this.#list());
    } catch (failure) {
      const { code, detail } = problemOf(failure);
      const needsKey = code === "unauthorized" || code === "forbidden";
      redraw(this.#panel, [element("p", {}, needsKey ? "Devices show with a valid key." : detail)]);
      if (needsKey) {
        return;
      }
    }
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => document.hidden || this.refresh(), POLL_MILLIS);
  }

  /** @returns {Promise<Devices>} */
  async #list() {
    if (this.#hasActuator) {
      try {
        return await get("actuator/devices");
      } catch (failure) {
        if (!/route-not-found|forbidden|http-40[34]/.test(problemOf(failure).code)) {
          throw failure;
        }
      }
    }
    // The actuator has a port of its own, or is for operators. The API has all but the readings.
    /** @type {Devices} */
    const { devices, notes } = await get("v1/devices");
    this.#hasActuator = false;
    return { devices: await Promise.all(devices.map(({ id }) => get(`v1/devices/${id}`))), notes };
  }

  /** @param {Devices} listing */
  #show({ devices, notes }) {
    redraw(this.#panel, [...devices.map(rowOf), ...notes.map((note) => element("p", {}, note))]);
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
