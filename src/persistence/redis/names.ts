/** A deployment's names in Redis. Each starts with the namespace as a hash tag, so all are in one cluster slot. */
export class RedisNames {
  readonly leases: string;
  readonly tablePrefix: string;
  readonly sortedPrefix: string;
  readonly channelPrefix: string;

  constructor(namespace: string, db: number) {
    // Encoded, so that a brace in a namespace cannot end the tag or reach into another deployment.
    const tag = `{${encodeURIComponent(namespace)}}`;
    this.leases = `${tag}:leases`;
    this.tablePrefix = `${tag}:table:`;
    this.sortedPrefix = `${tag}:sorted:`;
    // Pub/sub ignores the database number, so worlds in two databases would hear each other.
    this.channelPrefix = `${tag}:bus:${db}:`;
  }
}
