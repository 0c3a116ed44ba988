/** Ends a piece of text. No UTF-8 has this byte, so text needs no escaping and no length. */
export const END_OF_TEXT = 0xff;

/** A reusable buffer that a batch is encoded into, so that a step allocates nothing. */
export class ByteRun {
  length = 0;
  #bytes = Buffer.allocUnsafeSlow(4096);

  byte(value: number): void {
    this.#reserve(1);
    this.#bytes[this.length++] = value;
  }

  text(text: string): void {
    this.#reserve(text.length * 3);
    this.length += this.#bytes.write(text, this.length);
  }

  endedText(text: string): void {
    this.text(text);
    this.byte(END_OF_TEXT);
  }

  /** Valid until the next write. */
  view(): Buffer {
    return this.#bytes.subarray(0, this.length);
  }

  #reserve(count: number): void {
    if (this.length + count <= this.#bytes.length) return;
    const larger = Buffer.allocUnsafeSlow(Math.max(this.length + count, this.#bytes.length * 2));
    this.#bytes.copy(larger, 0, 0, this.length);
    this.#bytes = larger;
  }
}
