const MAX_LOAD = 0.75;

/** Maps fact ids to indexes, by open addressing in typed arrays. A `Map` is several times slower with such large keys. */
export class IdTable {
  private ids: Float64Array;
  /** Each index plus one, so that 0 marks a free bucket. */
  private values: Int32Array;
  private size = 0;

  constructor(expectedSize: number) {
    const capacity = 2 ** Math.ceil(Math.log2(expectedSize / MAX_LOAD + 4));
    this.ids = new Float64Array(capacity);
    this.values = new Int32Array(capacity);
  }

  /** Returns the index of `id`, or -1. */
  get(id: number): number {
    return (this.values[this.findBucket(id)] as number) - 1;
  }

  /** Stores `index` for `id` unless it has one. Returns the index that it had, or -1. */
  add(id: number, index: number): number {
    const bucket = this.findBucket(id);
    const stored = this.values[bucket] as number;
    if (stored) return stored - 1;
    this.ids[bucket] = id;
    this.values[bucket] = index + 1;
    if (++this.size > MAX_LOAD * this.ids.length) this.grow();
    return -1;
  }

  /** An id is a hash, so its low bits select the first bucket. */
  private findBucket(id: number): number {
    const { ids, values } = this;
    const mask = ids.length - 1;
    let bucket = id & mask;
    while (values[bucket] && ids[bucket] !== id) bucket = bucket + 1 & mask;
    return bucket;
  }

  private grow(): void {
    const { ids, values } = this;
    this.ids = new Float64Array(2 * ids.length);
    this.values = new Int32Array(2 * ids.length);
    this.size = 0;
    values.forEach((value, bucket) => value && this.add(ids[bucket] as number, value - 1));
  }
}
