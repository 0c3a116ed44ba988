/** A server's URL, in either its HTTP or its WebSocket form, ready for a root-relative path to be added. */
export function httpBase(url: string): string {
  return url.replace(/^ws/, "http").replace(/(\/v1\/connect)?\/*$/, "");
}
