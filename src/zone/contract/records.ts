import type { AnyGame, RecordName, RecordOf } from "../../game/define-game.js";
import type { IndexName, IndexValues } from "../../game/record.js";

type Prefix<Values extends readonly unknown[]> = Values extends readonly [...infer First, unknown]
  ? Values | Prefix<readonly [...First]>
  : Values;

interface IndexRange<Values extends readonly unknown[], Equals extends readonly unknown[]> {
  /** The values of the index's first fields. */
  equals?: Equals;
  /** These two bound the next field, inclusively. */
  min?: Values[Equals["length"]];
  max?: Values[Equals["length"]];
}

/** Searches of the indexes that `record` declares. Each rejects with `index_building` until its index is ready. */
export interface RecordQueries<G extends AnyGame> {
  /** A page of up to `limit` records, 100 by default and 1,000 at most. Pass `next` as `after` for the one after it. */
  query<R extends RecordName<G>, N extends IndexName<G, R>, const E extends Prefix<IndexValues<G, R, N>> | [] = []>(
    type: R,
    index: N,
    options?: IndexRange<IndexValues<G, R, N>, E> & { descending?: boolean; limit?: number; after?: string | null },
  ): Promise<{ rows: { key: string; state: RecordOf<G, R> }[]; next: string | undefined }>;
  count<R extends RecordName<G>, N extends IndexName<G, R>, const E extends Prefix<IndexValues<G, R, N>> | [] = []>(
    type: R,
    index: N,
    options?: IndexRange<IndexValues<G, R, N>, E>,
  ): Promise<number>;
  /** How many records `query` would give before this one, or undefined if it would not give it. */
  rank<R extends RecordName<G>, N extends IndexName<G, R>, const E extends Prefix<IndexValues<G, R, N>> | [] = []>(
    type: R,
    index: N,
    key: string,
    options?: IndexRange<IndexValues<G, R, N>, E> & { descending?: boolean },
  ): Promise<number | undefined>;
}
