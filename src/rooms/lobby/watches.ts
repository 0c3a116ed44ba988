import type { Catalog } from "../../game/catalog.js";
import { NinegridError } from "../../game/errors.js";
import type { RoomQuery } from "../../game/room-types.js";
import type { Session } from "../../session/play/session.js";
import { eventNotice } from "../../zone/contract/notices.js";
import type { Directory } from "./directory.js";
import type { Search } from "./search.js";

const MOST_PER_PLAYER = 8;

interface Watch {
  query: RoomQuery;
  /** The page that the client holds, as JSON. */
  sent: string;
}

/** Live room lists. They end with the session's stay in a zone, and the client asks again after each welcome. */
export class Watches {
  private readonly bySession = new Map<Session, Map<number, Watch>>();
  private seenVersion = 0;
  private refreshing = false;

  constructor(
    private readonly catalog: Catalog,
    private readonly directory: Pick<Directory, "version">,
    private readonly search: Pick<Search, "page">,
  ) {}

  async set(session: Session, id: number, query: RoomQuery | undefined): Promise<void> {
    const watches = this.bySession.get(session) ?? new Map<number, Watch>();
    watches.delete(id);
    if (!query) return;
    if (watches.size >= MOST_PER_PLAYER)
      throw new NinegridError("limit_reached", `A player may watch ${MOST_PER_PLAYER} room lists at once.`);
    const watch = { query, sent: "" };
    const page = await this.pageOf(query);
    this.bySession.set(session, watches.set(id, watch));
    this.send(session, id, watch, page);
    // The directory may have changed behind the search.
    this.seenVersion = -1;
  }

  /** On every beat. Players who watch the same list share one search. */
  async refresh(): Promise<void> {
    const { version } = this.directory;
    for (const [session, watches] of this.bySession)
      if (session.state === "gone" || watches.size === 0) this.bySession.delete(session);
    if (this.refreshing || version === this.seenVersion) return;
    this.seenVersion = version;
    this.refreshing = true;
    try {
      const pages = new Map<string, string>();
      for (const [session, watches] of [...this.bySession]) {
        for (const [id, watch] of [...watches]) {
          const key = JSON.stringify(watch.query);
          const page = pages.get(key) ?? (await this.pageOf(watch.query));
          pages.set(key, page);
          if (watches.get(id) === watch) this.send(session, id, watch, page);
        }
      }
    } catch {
      this.seenVersion = -1;
    }
    this.refreshing = false;
  }

  private async pageOf(query: RoomQuery): Promise<string> {
    return JSON.stringify(await this.search.page(query));
  }

  private send({ viewer, socket }: Session, id: number, watch: Watch, page: string): void {
    if (!socket || page === watch.sent) return;
    watch.sent = page;
    viewer.notify(eventNotice(this.catalog, "$lobby", { json: `{"id":${id},"page":${page}}` }));
  }
}
