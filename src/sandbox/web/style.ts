export const STYLE = `
:root {
  color-scheme: light dark;
  --line: #8885; --shade: #8881; --green: #1a7f37; --red: #cf222e; --amber: #9a6700;
  --link: light-dark(#0969da, #58a6ff); --quiet: light-dark(#59636e, #a2abb5);
}
* { box-sizing: border-box; }
html { scroll-padding-top: 4.5rem; }
body { font: 15px/1.5 system-ui, sans-serif; margin: 0; overflow-wrap: anywhere; }
main, .bar > .row { max-width: 76rem; margin: 0 auto; padding: 0 1rem 3rem; }
.bar { position: sticky; top: 0; z-index: 1; background: Canvas; border-bottom: 1px solid var(--line); }
.bar > .row { padding: .5rem 1rem; min-height: 3.2rem; justify-content: space-between; }
.bar nav { display: flex; flex-wrap: wrap; gap: 0 1rem; }
.bar nav b { color: CanvasText; }
#heading nav { gap: 0 1.2rem; margin-bottom: 0; }
.bar form { margin: 0; }
#offline { margin: 0; border-radius: 0; text-align: center; }
a { color: var(--link); }
nav a, .list a, header a { text-decoration: none; }
a:hover { text-decoration: underline; }
:focus-visible { outline: 2px solid var(--link); outline-offset: 1px; }
h1 { font-size: 1.6rem; line-height: 1.25; margin: 1.2rem 0 .5rem; }
h2 { font-size: 1.15rem; margin: 1.5rem 0 .6rem; }
small, .quiet { color: var(--quiet); font-weight: normal; }
code, pre, textarea { font: 13px/1.45 ui-monospace, monospace; }
code { background: var(--shade); padding: .15em .3em; border-radius: 4px; }
pre { background: var(--shade); padding: .7rem; border-radius: 6px; white-space: pre-wrap; }
pre code { background: none; padding: 0; }
summary { cursor: pointer; }

button, select, input, textarea, .button {
  max-width: 100%; padding: .3rem .7rem; border: 1px solid #888a; border-radius: 6px; color: CanvasText; background: Canvas;
}
button, select, input { font: inherit; }
button, .button { background: var(--shade); cursor: pointer; text-decoration: none; }
button:hover, .button:hover { background: #8883; text-decoration: none; }
button.primary, button.danger { color: white; font-weight: 600; border-color: transparent; background: var(--green); }
button.danger { background: var(--red); }
button.primary:hover, button.danger:hover { filter: brightness(.9); }
[aria-busy] button { opacity: .6; cursor: progress; }
.field { display: block; margin: .6rem 0; }
.field input, .field textarea { display: block; width: 100%; margin-top: .2rem; resize: vertical; }
.row { display: flex; flex-wrap: wrap; gap: .5rem; align-items: center; margin: .6rem 0; }
.notice { margin: .6rem 0; padding: .1rem .8rem; border: 1px solid var(--red); border-radius: 6px; background: #cf222e12; }
.notice.question { border-color: var(--amber); background: #d4a72c20; }
.notice > p { margin: .5rem 0; white-space: pre-line; }
.notice .markdown { padding: 0; }

.columns { display: grid; grid-template-columns: minmax(0, 1fr); gap: 0 1.5rem; align-items: start; }
aside section { border: 1px solid var(--line); border-radius: 6px; padding: .2rem .8rem; margin-top: .8rem; font-size: 14px; }
aside h2 { font-size: 1rem; margin: .5rem 0; }
aside p, aside ol { margin: .5rem 0; }
aside ol { padding-left: 1.4rem; }
@media (min-width: 56rem) {
  .columns { grid-template-columns: minmax(0, 1fr) 22rem; }
  aside { position: sticky; top: 3.3rem; max-height: calc(100vh - 3.3rem); overflow-y: auto; padding-bottom: .8rem; }
}
@media (max-width: 36rem) {
  html { scroll-padding-top: 6.5rem; }
  .bar { font-size: 13px; }
  h1 { font-size: 1.3rem; }
}

.box { border: 1px solid var(--line); border-radius: 6px; margin: .7rem 0; }
.box > header, .box > summary { background: var(--shade); padding: .45rem .8rem; }
.box > footer, .box > form, .box > p { margin: .6rem .8rem; }
.box > .notice { margin: .6rem .8rem; }
.check > header { display: flex; flex-wrap: wrap; gap: .4rem 1rem; align-items: center; justify-content: space-between; }
.check > header .row { margin: 0; }
.check > header .notice { width: 100%; margin: .2rem 0; }
.list { list-style: none; padding: 0; }
.list li { padding: .5rem .8rem; }
.list li + li { border-top: 1px solid var(--line); }
hr { border: 0; border-top: 1px solid var(--line); }
.event { margin: .5rem .8rem; color: var(--quiet); }
.markdown { padding: 0 .8rem; }
.markdown > details { margin: 1em 0; }
.markdown h1, .markdown h2, .markdown h3 { font-size: 1.1rem; margin: 1rem 0 .5rem; }
.markdown table { display: block; overflow-x: auto; border-collapse: collapse; margin: 1em 0; overflow-wrap: normal; }
.markdown th, .markdown td { border: 1px solid var(--line); padding: .25rem .7rem; }
.markdown blockquote { margin: 1em 0; padding-left: .8rem; border-left: 4px solid var(--line); }
.command { display: flex; flex-wrap: wrap; gap: .5rem; align-items: center; margin: 1em 0; }
.command pre { flex: 1 1 18rem; margin: 0; }
main:not(:has(#comment)) .command button { display: none; }
.right { text-align: right; }
.center { text-align: center; }
.badge { color: white; background: #59636e; border-radius: 1em; padding: .1em .7em; font-size: .85rem; white-space: nowrap; }
.badge.open, .badge.success { background: var(--green); }
.badge.closed, .badge.failure, .badge.timed_out { background: var(--red); }
.badge.action_required, .badge.waiting { background: var(--amber); }
.badge.merged { background: #8250df; }
.reaction { border: 1px solid var(--line); border-radius: 1em; padding: .1em .6em; margin-right: .3rem; }
.patch { padding: .4rem 0; }
.box > .patch { margin: 0; border-radius: 0; background: none; }
.patch span { display: block; min-height: 1lh; padding: 0 .8rem; }
.patch .added { background: #2da44e35; }
.patch .removed { background: #f8514930; }
`;
