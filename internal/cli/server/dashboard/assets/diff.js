// Enough of a diff to show one edit of a text, and to join two.

// change returns the one run of base's lines that text replaces, and the lines in its place.
export function change(base, text) {
  const [old, now] = [base.split('\n'), text.split('\n')];
  let start = 0;
  let end = old.length;
  while (start < end && old[start] === now[start]) start++;
  while (start < end && start < end + now.length - old.length && old[end - 1] === now[end - 1 + now.length - old.length]) end--;
  return { start, end, removed: old.slice(start, end), added: now.slice(start, end + now.length - old.length) };
}

// merge returns base with both edits, or nothing if they change the same lines.
export function merge(base, one, other) {
  const [first, second] = [change(base, one), change(base, other)].sort((a, b) => a.start - b.start || a.end - b.end);
  if (first.end > second.start) return undefined;
  const lines = base.split('\n');
  return [lines.slice(0, first.start), first.added, lines.slice(first.end, second.start), second.added, lines.slice(second.end)].flat().join('\n');
}
