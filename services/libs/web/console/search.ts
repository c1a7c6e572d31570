// Matches what is typed in a search field as leniently as the server matches names.

export function searchFor(typed: string): (text: string) => boolean {
  const wanted = fold(typed);
  return (text) => fold(text).includes(wanted);
}

/** A phone's keyboard curls an apostrophe, and adds a space after a word that it completes. */
function fold(text: string): string {
  return text.normalize("NFKC").trim().toLowerCase().replaceAll("’", "'").replace(/\s+/g, " ");
}
