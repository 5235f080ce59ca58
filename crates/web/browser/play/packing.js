// A script as a word that fits an address. Its checksum tells when a link was cut short or mangled.

/** Every browser takes an address of this length. */
export const LONGEST_WORD = 60_000;
const LARGEST_SCRIPT = 1 << 20;

/**
 * `null` if it would be too long.
 * @param {string} text
 */
export async function pack(text) {
  const packed = new Blob([text]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const word = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return word.length > LONGEST_WORD ? null : word;
}

/**
 * Throws a `RangeError` if the word or its text is too long, and another error if it is damaged.
 * @param {string} word
 */
export async function unpack(word) {
  if (word.length > LONGEST_WORD) throw new RangeError("too long");
  const binary = atob(word.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = Uint8Array.from(binary, (letter) => letter.charCodeAt(0));
  const reader = new Blob([bytes])
    .stream()
    .pipeThrough(new DecompressionStream("deflate"))
    .getReader();
  const chunks = [];
  for (let size = 0, next; !(next = await reader.read()).done; chunks.push(next.value)) {
    size += next.value.length;
    if (size > LARGEST_SCRIPT) throw new RangeError("too long");
  }
  return new Blob(chunks).text();
}
