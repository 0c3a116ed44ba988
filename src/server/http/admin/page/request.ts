import { element, showDialog } from "./dom.js";

const TOKEN_KEY = "ninegrid-admin-token";
const TIMEOUT_MS = 40_000;

let askingForToken: Promise<void> | undefined;

export async function request<T>(method: string, path: string, input: Record<string, string>): Promise<T> {
  return (await call(method, path, input)).json();
}

export async function requestBytes(path: string, input: Record<string, string>): Promise<ArrayBuffer> {
  return (await call("GET", path, input)).arrayBuffer();
}

/** Calls the admin API, and asks for the token whenever the server wants one. */
async function call(method: string, path: string, input: Record<string, string>): Promise<Response> {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const body = method === "POST" ? JSON.stringify(input) : undefined;
  const response = await fetch(body ? `api/${path}` : `api/${path}?${new URLSearchParams(input)}`, {
    method,
    headers: {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(body && { "content-type": "application/json" }),
    },
    body,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (response.status === 401) {
    askingForToken ??= askForToken(token !== null);
    await askingForToken;
    return call(method, path, input);
  }
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({ message: `The server answered ${response.status}.` }));
  throw new Error(answer.message);
}

async function askForToken(refused: boolean): Promise<void> {
  const field = element<HTMLInputElement>("#token");
  element("#login-reason").textContent = refused ? "That token was refused. Try again." : "Enter the admin token.";
  await showDialog("#login");
  if (field.validity.valid) sessionStorage.setItem(TOKEN_KEY, field.value.trim());
  field.value = "";
  askingForToken = undefined;
}
