// A machine of one's own: its form, its file, and where it is kept.

import { targets } from "tilescope";
import { expect, test } from "vitest";
import { matmulGraph } from "../node/support/graphs.js";
import { setUpBrowser } from "./support/browser.js";
import { exported, linkOf, reload } from "./support/editors.js";
import { eventually, textOf } from "./support/playground.js";
import { compile, expectVerdict } from "./support/reference.js";

const visit = setUpBrowser();

const graph = matmulGraph({ session: { tiles: 16 } });
const builtIn = (name) => targets().find((target) => target.name === name);
const header = { format: "tilescope-target", version: 1 };
const mesh = { name: "grid", exchange: "mesh", tiles: 36, hopCycles: 25 };

async function openForm(ui, option = "Your own…") {
  await ui.field("Target").selectOption(option);
  const dialog = ui.page.getByRole("dialog", { name: "A machine of your own" });
  await dialog.waitFor();
  return { dialog, field: (label) => dialog.getByLabel(label, { exact: true }) };
}

test("a mesh is described in the form, saved, used, and kept in files, links and code", async () => {
  const ui = await visit();
  await ui.open("dense", graph);
  const { dialog, field } = await openForm(ui);
  expect(await field("Tiles").inputValue()).toBe("16");
  await field("Start from").selectOption("Mk1");
  expect(await field("Bytes per tile").inputValue()).toBe("256 KiB");
  expect(await field("Cycles per hop").count()).toBe(0);
  await field("Topology").selectOption("2-D mesh");
  const typed = {
    Name: "grid",
    Tiles: "36",
    Clock: "1.1ghz",
    "Cycles per hop": "25",
    "Host bandwidth": "64,000,000,000",
  };
  for (const [label, text] of Object.entries(typed)) await field(label).fill(text);
  await field("Name").focus();
  expect(await field("Clock").inputValue()).toBe("1.1 GHz");
  expect(await field("Host bandwidth").inputValue()).toBe("64 GB/s");
  expect(await ui.violations()).toEqual([]);

  const target = { ...builtIn("mk1"), ...mesh, clockHz: 1.1e9, hostBytesPerSecond: 64e9 };
  const file = await ui.download(ui.button("Save as a file"));
  expect([file.name, JSON.parse(file.bytes)]).toEqual([
    "grid-target.json",
    { ...header, ...target },
  ]);
  await field("Name").press("Enter");
  await dialog.waitFor({ state: "detached" });
  const session = compile(graph, { target, tiles: 36 });
  await expectVerdict(ui, session);
  expect(await ui.field("Tiles").inputValue()).toBe("36");

  expect(compile(await ui.save()).profile()).toEqual(session.profile());
  expect(String((await exported(ui, "As code")).bytes)).toMatch(
    /sessionOptions = [^;]*hopCycles: 25/,
  );
  const reader = await visit({ address: await linkOf(ui) });
  await expectVerdict(reader, session);

  await ui.choose("Target", "Bow");
  await expectVerdict(ui, compile(matmulGraph(), { target: "bow" }));
  await ui.choose("Target", "grid");
  await reload(ui);
  await expectVerdict(ui, session);
  const again = await openForm(ui, "Edit…");
  expect(await again.field("Cycles per hop").inputValue()).toBe("25");
});

test("faults are shown at their fields, and nothing changes until they are mended", async () => {
  const ui = await visit();
  await ui.open("dense", graph);
  const { dialog, field } = await openForm(ui);
  const faultOf = (label) => textOf(field(label).locator("+ .field-error"));
  await field("Clock").fill("fast");
  await field("Workers").fill("5000");
  await ui.button("Use this machine").click();
  await faultOf("Clock").toBe("Enter a whole number, such as 1.5 GHz.");
  await faultOf("Workers").toBe("The most is 1,024.");

  await ui.button("Reset").click();
  await field("I/O tiles").fill("2000");
  await ui.button("Use this machine").click();
  await faultOf("I/O tiles").toMatch(/^I\/O tiles must leave one of the 1472 tiles/);
  expect(await field("I/O tiles").evaluate((input) => input === document.activeElement)).toBe(true);
  await ui.page.keyboard.press("Escape");
  await dialog.waitFor({ state: "detached" });
  expect(JSON.parse(await ui.save()).session).toEqual({ tiles: 16 });
});

test("a target file opens in the form or on the page, and a bad one changes nothing", async () => {
  const ui = await visit();
  await ui.open("dense", graph);
  const { dialog, field } = await openForm(ui);
  const give = (contents) =>
    dialog.locator("input[type=file]").setInputFiles({
      name: "t.json",
      mimeType: "application/json",
      buffer: Buffer.from(JSON.stringify(contents)),
    });
  await give({ tile: 4 });
  await textOf(dialog.getByRole("alert")).toMatch(/Could not open t\.json.*tile/);
  await give(mesh);
  await eventually(() => field("Cycles per hop").inputValue()).toBe("25");
  await ui.press("Cancel");

  await ui.chooseFiles({ "later.json": { ...header, version: 2 } });
  await textOf(ui.alert).toMatch(/Could not open later\.json.*version 2/);
  await ui.chooseFiles({ "grid.json": { ...header, ...mesh } });
  await expectVerdict(ui, compile(matmulGraph(), { target: mesh }));
  await ui.press("Undo");
  await expectVerdict(ui, compile(graph));
});

test("the machine flags of `tilescope serve` apply without a model too", async () => {
  const options = { target: { ...header, ...mesh }, ipus: 2 };
  const ui = await visit({ address: `?session=${encodeURIComponent(JSON.stringify(options))}` });
  expect(await ui.field("IPUs").inputValue()).toBe("2");
  const saved = await ui.save();
  expect(JSON.parse(saved).session).toMatchObject(options);
  await expectVerdict(ui, compile(saved));
});
