export const STYLE = `
:root { color-scheme: light dark; --line: #8885; --shade: #8881; --green: #1a7f37; --red: #cf222e; --amber: #9a6700; }
* { box-sizing: border-box; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 0 auto; padding: 0 1rem 4rem; }
nav { padding: 1rem 0; border-bottom: 1px solid var(--line); }
h1 { font-size: 1.7rem; margin: 1.2rem 0 .3rem; overflow-wrap: anywhere; }
h2 { font-size: 1.15rem; margin: 1.8rem 0 .6rem; }
small, .quiet { opacity: .75; font-weight: normal; }
code, pre, textarea { font: 13px/1.45 ui-monospace, monospace; }
code { background: var(--shade); padding: .15em .3em; border-radius: 4px; }
pre { background: var(--shade); padding: .7rem; border-radius: 6px; overflow-x: auto; }
pre code { background: none; padding: 0; }
summary { cursor: pointer; }
button, select, input, textarea { padding: .35rem .7rem; }
button, select, input { font: inherit; }
textarea { display: block; width: 100%; margin-bottom: .6rem; }
.row { display: flex; flex-wrap: wrap; gap: .5rem; align-items: center; margin: .6rem 0; }
.box { border: 1px solid var(--line); border-radius: 6px; margin: .7rem 0; overflow: hidden; }
.box > header, .box > summary { background: var(--shade); padding: .45rem .8rem; }
.box > footer { padding: 0 .8rem .6rem; }
.markdown { padding: 0 .8rem; overflow-wrap: anywhere; }
.markdown > details { margin: 1em 0; }
.markdown h1, .markdown h2, .markdown h3 { font-size: 1.1rem; margin: 1rem 0 .5rem; }
.markdown table { display: block; overflow-x: auto; border-collapse: collapse; margin: 1em 0; }
.markdown th, .markdown td { border: 1px solid var(--line); padding: .25rem .7rem; }
.markdown blockquote { margin: 1em 0; padding-left: .8rem; border-left: 4px solid var(--line); }
.right { text-align: right; }
.center { text-align: center; }
.badge { color: white; background: #59636e; border-radius: 1em; padding: .1em .7em; font-size: .85rem; }
.badge.open, .badge.success { background: var(--green); }
.badge.closed, .badge.failure, .badge.timed_out { background: var(--red); }
.badge.action_required, .badge.waiting { background: var(--amber); }
.badge.merged { background: #8250df; }
.reaction { border: 1px solid var(--line); border-radius: 1em; padding: .1em .6em; margin-right: .3rem; }
.patch { margin: 0; padding: 0; border-radius: 0; background: none; }
.patch span { display: block; padding: 0 .8rem; }
.patch .added { background: #2da44e30; }
.patch .removed { background: #cf222e25; }
`;

// The App answers a moment after the page has loaded, so the parts marked data-live are fetched again.
export const SCRIPT = `
const shown = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));
async function refresh() {
  const text = await fetch(location.href).then((response) => response.text(), () => "");
  for (const part of new DOMParser().parseFromString(text, "text/html").querySelectorAll("[data-live]")) {
    if (shown.get(part.id) === part.innerHTML) continue;
    shown.set(part.id, part.innerHTML);
    document.getElementById(part.id).replaceWith(part);
  }
  setTimeout(refresh, document.hidden ? 5000 : 1000);
}
if (shown.size > 0) setTimeout(refresh, 300);
`;
