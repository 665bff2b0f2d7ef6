// Writes a PNG. A canvas cannot: it multiplies colors by their opacity, and so loses their low bits.

const SIGNATURE = Uint8Array.of(0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a);
const RGBA = 6;
const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) {
    crc = crc & 1 ? 0xedb88320 ^ (crc >>> 1) : crc >>> 1;
  }
  return crc;
});

/** @param {number} value */
function bigEndian(value) {
  return Uint8Array.of(value >>> 24, value >>> 16, value >>> 8, value);
}

/**
 * @param {string} type
 * @param {Uint8Array<ArrayBuffer>} data
 */
function chunk(type, data) {
  const name = new TextEncoder().encode(type);
  /** @type {(crc: number, byte: number) => number} */
  const add = (crc, byte) => CRC_TABLE[(crc ^ byte) & 255] ^ (crc >>> 8);
  return [bigEndian(data.length), name, data, bigEndian(~data.reduce(add, name.reduce(add, -1)))];
}

/**
 * @param {number} width
 * @param {number} height
 * @param {8 | 16} depth the bits of a channel
 * @param {(pixel: number) => number[]} colorAt red, green, blue and alpha, from 0 to 255
 */
export async function encodePng(width, height, depth, colorAt) {
  const rows = new Uint8Array(height * (1 + (width * depth) / 2));
  let at = 0;
  for (let pixel = 0; pixel < width * height; pixel++) {
    // Each row starts with its filter, and 0 is none.
    at += Number(pixel % width === 0);
    for (const channel of colorAt(pixel)) {
      const sample = Math.round(depth === 16 ? channel * 257 : channel);
      if (depth === 16) {
        rows[at++] = sample >> 8;
      }
      rows[at++] = sample;
    }
  }
  const packed = new Blob([rows]).stream().pipeThrough(new CompressionStream("deflate"));
  const header = Uint8Array.of(...bigEndian(width), ...bigEndian(height), depth, RGBA, 0, 0, 0);
  return new Blob([
    SIGNATURE,
    ...chunk("IHDR", header),
    ...chunk("IDAT", new Uint8Array(await new Response(packed).arrayBuffer())),
    ...chunk("IEND", new Uint8Array()),
  ]);
}
