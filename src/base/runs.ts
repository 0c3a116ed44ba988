/** Cuts a list into runs that weigh at most `most`. An item that is heavier is a run of its own. */
export function* runsOf<T>(items: Iterable<T>, most: number, weigh: (item: T) => number): Generator<T[]> {
  let run: T[] = [];
  let weight = 0;
  for (const item of items) {
    const more = weigh(item);
    if (run.length > 0 && weight + more > most) {
      yield run;
      [run, weight] = [[], 0];
    }
    run.push(item);
    weight += more;
  }
  if (run.length > 0) yield run;
}
