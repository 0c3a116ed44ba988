import { isIP, isIPv6 } from "node:net";
import { networkInterfaces } from "node:os";
import proxyAddr from "proxy-addr";

const inLoopbackRange = proxyAddr.compile("loopback");

export function isLoopback(host: string): boolean {
  return host === "localhost" || (isIP(host) !== 0 && inLoopbackRange(host, 0));
}

/** Where this machine reaches a listener. */
export function localUrl(host: string, port: number): string {
  return httpUrl(isWildcard(host) ? "127.0.0.1" : host, port);
}

/** Where other machines most likely reach it. */
export function outwardUrl(host: string, port: number): string {
  if (!isWildcard(host)) return httpUrl(host, port);
  const outward = Object.values(networkInterfaces())
    .flat()
    .find((entry) => entry?.family === "IPv4" && !entry.internal);
  return httpUrl(outward?.address ?? "127.0.0.1", port);
}

function isWildcard(host: string): boolean {
  return host === "0.0.0.0" || host === "::";
}

function httpUrl(host: string, port: number): string {
  return `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}
