// Zones' names. A copy of an instanced zone is TEMPLATE#NUMBER, and a name in the world file has no "#".

/** The world file's name for a zone or for a copy of one. Pick the level to load by it. */
export function zoneTemplate(name: string): string {
  const mark = name.indexOf("#");
  return mark < 0 ? name : name.slice(0, mark);
}
