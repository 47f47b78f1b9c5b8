import { look } from "/tmp/look2.mjs";
import { faultyModel } from "/tmp/wt/lead/tests/node/support/unfit.js";

await look(async (visit) => {
  for (const [n, o] of [
    ["a", {}],
    ["b", { colorScheme: "dark", viewport: { width: 390, height: 844 } }],
  ]) {
    const u = await visit(o);
    const p = u.page;
    await u.open({ name: "faulty.onnx", mimeType: "a/b", buffer: Buffer.from(faultyModel()) });
    await p.getByLabel("Shape of x").fill("3000, 32");
    await p.getByRole("dialog").getByRole("button", { name: "Open" }).click();
    await u.settled();
    if (n == "a") {
      await p.getByLabel("Tiles", { exact: true }).fill("2");
      await p.keyboard.press("Enter");
      await u.settled();
    }
    await p.locator(".verdict").first().click();
    await u.settled();
    await u.shot("fix0" + n);
    await u.tab("Fix");
    await u.shot("fix1" + n);
    for (const b of ["Find fixes", "Find ops", "Make report"]) {
      await p.getByRole("button", { name: b }).click();
      await p.getByRole("button", { name: b }).waitFor({ timeout: 60000 });
    }
    await u.shot("fix2" + n);
    await p.getByRole("button", { name: "Save as HTML" }).scrollIntoViewIfNeeded();
    await u.shot("fix3" + n);
    if (n == "a") {
      await p.goto("file:///tmp/r.html");
      await p.screenshot({ path: "/tmp/page-scratch/r.png", fullPage: true });
    }
  }
});
