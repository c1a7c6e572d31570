// `puppet URL TOKEN NAME`: a player for the live test that every client joins. It walks a circle, and prints
// what it hears and holds as one JSON object a line.

import { type Client, Lobby, type Motion, ThrongError } from "../client/index.js";
import { aroundCircle } from "./circle.js";
import { type Line, eventLine, viewLine } from "./lines.js";

const POLL_MS = 16;
const LIFETIME_MS = 300_000;
const TICKS_PER_VIEW = 5;

function print(line: Line): void {
  console.log(JSON.stringify(line));
}

/** Exits once what was printed has been written. */
function fail(reason: string): void {
  console.error(reason);
  process.stdout.write("", () => process.exit(1));
}

async function enter(url: string, token: string, name: string): Promise<Client> {
  const lobby = await Lobby.connect({ url: new URL("/play", url).href, token });
  const character = lobby.characters[0] ?? (await lobby.create({ name }));
  return lobby.enter(character.id);
}

function play(client: Client): void {
  const views: Line[] = [];
  // A game has only the drawn scene, so the ticks themselves are not in the public API.
  client["session"].onTick = (view) => {
    const line = view.tick % TICKS_PER_VIEW === 0 ? viewLine(view, client.tickMs, client.gravity) : undefined;
    if (line) views.push(line);
  };
  let placed: { motion: Motion; atMs: number } | undefined;
  setInterval(() => {
    for (const event of client.poll()) {
      const line = eventLine(event);
      if (line) print(line);
      if (event.type === "arrived") placed = undefined;
      if (event.type === "placed") placed = { motion: event.motion, atMs: performance.now() };
      if (event.type === "disconnected") fail(event.error.message);
    }
    // After the events, so that a view follows the arrival in its zone.
    for (const view of views.splice(0)) print(view);
    if (placed) client.steer(aroundCircle(placed.motion.position, (performance.now() - placed.atMs) / 1000));
  }, POLL_MS);
}

const [url, token, name] = process.argv.slice(2);
if (url === undefined || token === undefined || name === undefined || !URL.canParse(url)) {
  console.error("Usage: puppet ws://HOST:PORT TOKEN NAME");
  process.exit(2);
}
setTimeout(() => fail("5 minutes have passed"), LIFETIME_MS);
try {
  play(await enter(url, token, name));
} catch (error) {
  if (!(error instanceof ThrongError)) throw error;
  print({ event: "disconnected", name: error.name });
  fail(error.message);
}
