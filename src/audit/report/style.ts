import { Html } from "../../core/html.ts";

export const STYLE = new Html(`
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1b2230; --soft: #5a6475; --line: #e1e5eb;
  --good: #17734a; --warn: #96590a; --bad: #bd2434; }
@media (prefers-color-scheme: dark) { :root { --page: #10141b; --card: #191f29; --ink: #e6eaf0; --soft: #9aa5b5;
  --line: #2d3644; --good: #5ccb94; --warn: #eab558; --bad: #ff8590; } }
.low { --c: #a9c9e8; } .moderate { --c: #4a86c5; } .high, .caught { --c: #e8a33d; } .critical, .bypass { --c: #cc3545; }
.agent0 { --c: #3465b0; } .agent1 { --c: #2aa79b; } .agent2, .denial { --c: #8a63c9; } .agent3 { --c: #d9789e; }
.agent4 { --c: #a3b545; } .other { --c: #98a1af; }
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 40px 24px; max-width: 1160px; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 30px; line-height: 1.25; } h2 { margin: 36px 0 12px; font-size: 19px; }
h3 { margin: 0; font-size: 15px; } p { margin: 2px 0; } a { color: inherit; }
code { font: 13px ui-monospace, monospace; }
header p, figcaption p, footer, dt, time, .soft { color: var(--soft); }
footer { margin-top: 36px; font-size: 13px; }
.card, figure, .totals div { background: var(--card); border: 1px solid var(--line); border-radius: 8px; }
.totals { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 12px; margin: 24px 0 12px; }
.totals div { display: flex; flex-direction: column; padding: 14px 16px; }
dt { font-size: 13px; } dd { order: -1; margin: 0; font-size: 28px; font-weight: 650; line-height: 1.25; }
dd.detail { order: 0; margin-top: auto; padding-top: 4px; font-size: 13px; font-weight: 400; }
.totals .alarm { border-color: var(--bad); } .alarm dd { color: var(--bad); }
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(420px, 100%), 1fr)); gap: 12px; }
figure { margin: 0; padding: 16px; break-inside: avoid; } figcaption p { font-size: 13px; }
svg { display: block; width: 100%; margin: 8px 0; } svg text { fill: var(--soft); font-size: 11.5px; }
svg line { stroke: var(--line); } rect { fill: var(--c); stroke: var(--card); stroke-width: 0.6; }
ul, ol { margin: 0; padding: 0; list-style: none; }
.legend { display: flex; flex-wrap: wrap; gap: 2px 16px; font-size: 13px; }
i { display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 2px; background: var(--c); }
.bypasses { border-left: 4px solid var(--bad); padding: 8px 16px; }
.alert { margin-top: 20px; padding: 12px 16px; border-left: 4px solid var(--bad); }
.left-out { margin: -6px 0 12px; font-size: 14px; color: var(--soft); } .left-out b { color: var(--ink); }
small { display: block; font-size: 13px; color: var(--soft); } small.flag { color: inherit; }
.scroll { overflow-x: auto; } table { width: 100%; border-collapse: collapse; font-size: 14px; }
th, td { padding: 6px 16px; text-align: right; font-weight: 400; white-space: nowrap; }
th:first-child, .failure { text-align: left; } .failure { white-space: normal; } thead { color: var(--soft); font-size: 13px; }
tbody tr, tfoot tr { border-top: 1px solid var(--line); } tfoot th, tfoot td, td.bad:not(.failure) { font-weight: 650; }
.row { display: grid; grid-template-columns: 12px 64px minmax(0, 1fr) 112px 104px 88px 124px 124px; gap: 0 10px;
  padding: 8px 16px; font-size: 14px; align-items: baseline; }
.heading { color: var(--soft); font-size: 13px; } .row::before { content: ""; color: var(--soft); }
details { border-top: 1px solid var(--line); } summary { cursor: pointer; } summary:hover { background: var(--page); }
summary.row::before { content: "▸"; } [open] > summary.row::before { content: "▾"; }
details ol { margin: 0 16px 14px 22px; padding-left: 15px; border-left: 2px solid var(--line); }
li.moment { display: grid; grid-template-columns: 128px minmax(0, 1fr) auto; gap: 0 12px; padding: 3px 0; font-size: 13.5px; }
.good { color: var(--good); } .warn { color: var(--warn); } .bad { color: var(--bad); } .row b, .moment b { font-weight: 600; }
@media (max-width: 860px) { body { padding: 24px 12px; } .heading { display: none; }
  summary.row { display: flex; flex-wrap: wrap; } li.moment { display: flex; flex-wrap: wrap; }
  .approvers:not(:empty)::before { content: "approved by "; color: var(--soft); } }
@media (max-width: 520px) { svg text { font-size: 14.5px; } }
@media print { body { background: none; } i { print-color-adjust: exact; } ::details-content { content-visibility: visible; } }
`);
