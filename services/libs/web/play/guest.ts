// The guest account that a typed name stands for.

import { type Character, Lobby, type Login, ThrongError } from "../client/index.js";

export interface Visit {
  login: Login;
  lobby: Lobby;
  /** Set on a first visit, for which a character is made. */
  created?: Character;
}

/** Names that the server takes for the same give the same account. */
export function accountOf(name: string): string {
  return name.normalize("NFKC").toLowerCase().replaceAll("’", "'");
}

/** The page of release 0.1 named an account exactly as it was typed. These are the likely ways. */
function olderAccountsOf(name: string): string[] {
  const account = accountOf(name);
  const capitalised = (initials: RegExp): string => account.replace(initials, (letter) => letter.toUpperCase());
  const spellings = new Set([name, capitalised(/^./u), capitalised(/(?<=^|[ '-])./gu), account.toUpperCase()]);
  return [...spellings].filter((spelling) => spelling !== account);
}

export async function visit(name: string, gameMaster: boolean, build: string): Promise<Visit> {
  const url = new URL("play", location.href).href.replace(/^http/, "ws");
  const loginAs = (account: string): Login => ({ url, token: `${gameMaster ? "gm" : "guest"}:${account}`, build, queue: true });
  const login = loginAs(accountOf(name));
  const lobby = await Lobby.connect(login);
  if (lobby.characters.length > 0) return { login, lobby };
  try {
    return { login, lobby, created: await lobby.create({ name }) };
  } catch (error) {
    lobby.close();
    const isTaken = error instanceof ThrongError && error.name === "NAME_TAKEN";
    for (const account of isTaken ? olderAccountsOf(name) : []) {
      const older = await withCharacters(loginAs(account));
      if (older) return older;
    }
    throw error;
  }
}

async function withCharacters(login: Login): Promise<Visit | undefined> {
  const lobby = await Lobby.connect(login);
  if (lobby.characters.length > 0) return { login, lobby };
  lobby.close();
  return undefined;
}
