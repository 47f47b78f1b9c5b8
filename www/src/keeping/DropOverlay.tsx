import "./keeping.css";

const KINDS = [
  ["Graph or model", ".json, .onnx", "opens in place of this graph"],
  ["Script", ".js, .mjs", "opens, and waits for you to run it"],
  ["Data", ".npy, .csv", "becomes an input’s values"],
  ["Target", ".json", "becomes the machine"],
  ["Profile", ".json", "is pinned, to compare with"],
];

/** Shown while files are held over the page. */
export const DropOverlay = () => (
  <div className="scrim drop-overlay">
    <div className="popover">
      <b>Drop a graph file, a model, data or a script</b>
      <dl>
        {KINDS.map(([kind, endings, effect]) => (
          <div key={kind}>
            <dt>
              {kind} <span className="code muted">{endings}</span>
            </dt>
            <dd className="muted">{effect}</dd>
          </div>
        ))}
      </dl>
      <p className="muted">Files never leave this browser.</p>
    </div>
  </div>
);
