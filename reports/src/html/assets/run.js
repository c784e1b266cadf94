// The page of a run: a case's figures, and which case and kernel the address chooses.
"use strict";

const breakdownParts = [
  ["launch", "launch", launchColour], ["busy", "busy", palette[0]],
  ["wait_data", "waiting for data", themeColour("wait-data")], ["wait_buffer", "waiting for a buffer", themeColour("wait-buffer")],
  ["wait_memory", "waiting for memory", memoryWaitColour], ["idle", "idle", shades.line]];
const kernelName = (kernel) => `${kernel.index}: ${kernel.name}`;
const rateText = (rate) => `${rate >= 100 ? grouped(rate) : Number(rate.toPrecision(3))} GB/s`;
/** A case lists its slowest kernel first. */
const isSlowest = (run, kernel) => run.kernel_count > 1 && kernel === run.kernels[0];
const boundShare = (figures) => percent(figures.bound_cycles / (figures.cycles || 1));

let tileMap = null;

function showHeadline(run) {
  const microOps = Object.values(run.micro_ops).reduce((sum, count) => sum + count, 0);
  showFigures(byId("figures"), [
    ["Cycles", grouped(run.cycles), `${run.time_us.toFixed(2)} \u00b5s${run.count > 1 ? `, ${grouped(run.count)} times` : ""}`],
    ["Of the graph's roofline", percent(run.graph_bound_cycles / (run.cycles || 1)), `limited by ${run.limit}`],
    ["Bandwidth", rateText(run.gb_per_s), `${grouped(run.bytes_read + run.bytes_written)} bytes`],
    ["Micro-ops", grouped(microOps), `in ${counted(run.kernel_count, "kernel")}`],
    run.macs ? ["Products", `${(2e-6 * run.macs / run.time_us).toPrecision(3)} TFLOP/s`, `${grouped(run.macs)} multiplications`] :
    ["Vector lanes used", percent(run.lanes_used), `UB peak: ${grouped(run.ub_peak_bytes)} bytes`],
    ["Assumed parameters", percent(run.assumed_share), "of the cycles"]]);
}

function showBreakdown(kernel) {
  byId("breakdown-note").textContent = `Kernel ${kernelName(kernel)}. ${grouped(kernel.cycles)} cycles on core ` +
    `${kernel.critical_core}, the last of ${kernel.cores} to finish.`;
  showBars(byId("breakdown"), Object.keys(kernel.pipes).map((pipe) => {
    const times = kernel.pipes[pipe].breakdown;
    const parts = breakdownParts.map(([key, name, colour]) =>
      [colour, times[key], `${name}: ${grouped(times[key])} cycles, ${percent(times[key] / kernel.cycles)}`]);
    return { label: pipe, note: `${percent(times.busy / kernel.cycles)} busy`, parts };
  }), kernel.cycles);
  showLegend(byId("breakdown-legend"), breakdownParts.map(([, name, colour]) => [colour, name]));
  byId("why-separate").textContent = [kernel.folded, kernel.why_separate].filter(Boolean).join(" ");
}

function showBounds(run) {
  showBars(byId("bounds"), run.kernels.map((kernel) => {
    const above = kernel.cycles - kernel.bound_cycles;
    return { label: kernelName(kernel), 
      note: kernel.bound_cycles ? `${grouped(kernel.bound_cycles)} of ${grouped(kernel.cycles)}` : `${grouped(kernel.cycles)}, a merge`,
      parts: [[palette[0], kernel.bound_cycles, `bound: ${boundShare(kernel)} of the cycles`],
        [palette[1], above, `${grouped(above)} cycles above the bound`]] };
  }), run.kernels[0]?.cycles);
  showLegend(byId("bounds-legend"), [[palette[0], "the bound, which no schedule beats"], [palette[1], "above it"]]);
  byId("bounds-note").textContent = run.kernels.length < run.kernel_count ?
    `The page details the slowest ${run.kernels.length} of ${grouped(run.kernel_count)} kernels.` : "";
}

function showRates(kernel, run) {
  const rates = [[`kernel ${kernelName(kernel)}`, kernel.gb_per_s, palette[0]],
    ...(run.kernel_count > 1 ? [["whole run", run.gb_per_s, palette[0]]] : []),
    ["main memory's rate", run.memory_gb_per_s, shades.neutral], ["L2's rate", run.l2_gb_per_s, shades.neutral]];
  showBars(byId("rates"), rates.map(([label, rate, colour]) => ({ label, note: rateText(rate),
    parts: [[colour, rate, `${percent(rate / run.memory_gb_per_s)} of main memory's rate`]] })),
  Math.max(...rates.map(([, rate]) => rate)));
}

function showKernel(run, position) {
  const kernel = run.kernels[position];
  byId("kernel").selectedIndex = position;
  byId("advice").replaceChildren(element("b", "", `Kernel ${kernelName(kernel)}${isSlowest(run, kernel) ? ", the slowest" : ""}. `),
    kernel.bound_cycles ? `It is at ${boundShare(kernel)} of its own roofline. ` :
      "It merges the cores' partial results, so it has no roofline of its own. ", kernel.advice);
  byId("loops").textContent = kernel.loops;
  showBreakdown(kernel);
  showRates(kernel, run);
  tileMap = showTileMap(kernel);
}

/** Shows every part of a case except its chosen kernel, and returns the timeline if the case ran. */
function showCase(run, footnote) {
  pipes = run.timeline?.pipes ?? [];
  const failed = run.status === "error";
  const { warnings = [], violations = [] } = run;
  const unlisted = run.violation_count - violations.length;
  const problems = [run.error, ...warnings,
    ...violations.map((violation) => `\u2022 ${violation}`),
    unlisted > 0 && `And ${grouped(unlisted)} more; --json has them all.`].filter(Boolean);
  const setting = failed ? [] :
    [run.machine, `${run.cache} cache`, run.verified ? "verified" : "not verified", run.legal ? "legal" : "illegal"];
  byId("name").textContent = run.name;
  byId("setting").textContent = [...setting, ...footnote].join(" \u00b7 ");
  showText("problems", problems.join("\n"));
  showText("mismatches", run.mismatch_text.replace(/^\n+/, ""));
  byId("report").hidden = failed;
  if (failed) return null;

  showHeadline(run);
  showBounds(run);
  byId("kernel-cards").hidden = byId("advice-card").hidden = !run.kernels.length;
  offer(byId("kernel"), run.kernels.map((kernel) => `kernel ${kernelName(kernel)}${isSlowest(run, kernel) ? " (slowest)" : ""}`));
  return new Timeline(run);
}

function showOverview({ title, cases }, footnote) {
  const failures = cases.filter((run) => run.status !== "ok").length;
  const { machine, cache } = cases.find(hasRun) ?? {};
  const isShared = machine && cases.filter(hasRun).every((run) => run.machine === machine && run.cache === cache);
  byId("name").textContent = title || "All cases";
  byId("setting").textContent = [...(isShared ? [machine, `${cache} cache`] : []), ...footnote,
    ...(failures ? [`${grouped(failures)} failed`] : [])].join(" \u00b7 ");
  byId("problems").hidden = byId("mismatches").hidden = byId("report").hidden = true;
}

showPage((data) => {
  const { cases, case_count: total, total_us: time, tool_version: version } = data;
  const footnote = [`tilelab ${version}`];
  if (total > 1 || cases[0].count > 1) footnote.push(`${counted(total, "case")}, by count: ${time.toFixed(2)} \u00b5s in all`);
  if (data.omission) footnote.push(`incomplete, without ${data.omission}`);
  if (cases.length < total) footnote.push(`the first ${cases.length} of ${grouped(total)} cases; --json has them all`);
  const hasOverview = cases.length > 1 || data.findings.length > 0;
  const links = hasOverview ? fillOverview(data) : [];
  const pageTitle = data.title || document.title;
  assignKindColours(cases);
  showText("failure", data.failure);

  // The URL's fragment alone says what is shown, so links, the selector, Back and a reload agree. The overview is -1.
  const chosen = () => (hasOverview ? cases.findIndex((_, index) => caseFragment(index) === location.hash.split("/")[0]) : 0);
  const kernelFragment = (index, kernel) => `${caseFragment(index)}/kernel-${kernel.index}`;
  const selector = byId("case");
  const labels = cases.map((run) => `${run.name} (${run.status === "ok" ? counted(run.cycles, "cycle") : run.status})`);
  offer(selector, ["Overview", ...labels]);
  selector.hidden = !hasOverview;
  selector.onchange = () => (location.hash = selector.selectedIndex ? caseFragment(selector.selectedIndex - 1) : "#overview");

  let shown = -1;
  let timeline = null;
  byId("kernel").onchange = () => (location.hash = kernelFragment(shown, cases[shown].kernels[byId("kernel").selectedIndex]));
  const showChosenKernel = () => {
    const kernels = timeline ? cases[shown].kernels : [];
    const position = kernels.findIndex((kernel) => kernelFragment(shown, kernel) === location.hash);
    if (kernels.length) showKernel(cases[shown], Math.max(position, 0));
  };
  const show = () => {
    shown = chosen();
    selector.selectedIndex = shown + 1;
    byId("summary").hidden = shown >= 0;
    byId("to-overview").hidden = shown < 0 || !hasOverview;
    byId("tip").hidden = true;
    document.title = shown < 0 ? pageTitle : `${cases[shown].name} \u00b7 ${pageTitle}`;
    if (shown < 0) showOverview(data, footnote);
    if (shown < 0) showStep(data);
    timeline = shown < 0 ? null : showCase(cases[shown], footnote);
    showChosenKernel();
  };
  show();
  addEventListener("resize", () => {
    timeline?.draw();
    if (shown < 0) showStep(data);
    if (timeline) tileMap?.resize();
  });
  addEventListener("hashchange", () => {
    if (chosen() === shown) return showChosenKernel();
    const left = shown;
    const isSelecting = document.activeElement === selector;
    show();
    if (!isSelecting) (shown < 0 ? links[left] : byId("name"))?.focus();
  });
});
