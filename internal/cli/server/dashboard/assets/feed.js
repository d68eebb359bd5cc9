// A list of decisions, the newest first, that follows the log and pages back through it.
import { get } from './api.js';
import { fill, h, sync } from './dom.js';
import { button, toast } from './ui.js';

const pageSize = 50;
// Following keeps this many rows, unless the person has asked for older ones.
const mostRows = 1000;
// A search for something rare gives short pages. This many are read before the person is asked.
const mostPages = 8;

export function feed({ list, filter, row, whenEmpty }) {
  const foot = h('.feed-foot');
  let shown = [];
  let next = 0;
  let seen = 0; // the newest decision that has been looked at
  let searches = 0; // how many were started: only the last may draw
  let drawn = 0;
  let lookedBack = false;

  // read returns up to size decisions with ids below before, and stops once it has looked back to floor.
  async function read(before, floor = 0, size = pageSize) {
    const query = filter();
    const found = [];
    for (let pages = 0; pages < mostPages; pages++) {
      const page = await get('/decisions', { ...query, before, limit: size - found.length });
      found.push(...page.decisions);
      before = page.next;
      if (before <= floor || found.length >= size) break;
    }
    return { found, next: before };
  }

  function draw(decisions, before) {
    shown = lookedBack ? decisions : decisions.slice(0, mostRows);
    next = decisions.length > shown.length ? shown.at(-1).id : before;
    sync(list, shown, (d) => d.id, row);
    const wanted = next ? more : shown.length === 0 && whenEmpty();
    if (foot.firstChild !== wanted) fill(foot, wanted);
  }

  const more = button('plain', 'Look further back', async () => {
    const [from, mine] = [next, searches];
    lookedBack = true;
    const page = await read(from);
    if (from === next && mine === drawn) draw([...shown, ...page.found], page.next);
  });

  async function reload() {
    const mine = ++searches;
    const page = await read(0);
    if (mine !== searches) return;
    [drawn, lookedBack] = [mine, false];
    draw(page.found, page.next);
  }

  // follow adds what has come since the last time. lastID is the log's newest decision.
  async function follow(lastID) {
    const mine = searches;
    if (mine === 0 || mine !== drawn) {
      await reload();
    } else if (lastID !== seen) {
      // More may have come since lastID. Reading those too would leave no room to reach the rows that are shown.
      const page = await (lookedBack ? read(lastID + 1, seen + 1, Math.min(lastID - seen + pageSize, mostRows)) : read(0, seen + 1));
      if (mine !== searches) return;
      const joins = page.next <= seen + 1; // else so much has come that there would be a gap
      if (!joins && lookedBack) toast('So many decisions came that the list starts again from the newest', 'warn');
      const older = joins ? shown.filter((d) => d.id < page.next) : [];
      draw([...page.found, ...older], joins ? Math.min(next, page.next) : page.next);
    }
    seen = lastID;
  }

  return { foot, reload, follow };
}
