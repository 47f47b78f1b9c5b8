//! Where in the user's program a node came from, as exporters record it.

use super::proto::{Entry, NodeProto};

const NAME_SCOPES: &str = "pkg.torch.onnx.name_scopes";
const STACK_TRACE: &str = "pkg.torch.onnx.stack_trace";

impl NodeProto {
    /// Its name, or else its op.
    pub fn label(&self) -> &str {
        if self.name.is_empty() { &self.op_type } else { &self.name }
    }

    /// What a message calls it.
    pub fn title(&self, index: usize) -> String {
        let name = if self.name.is_empty() { index.to_string() } else { format!("\"{}\"", self.name) };
        format!("{} node {name}", self.op_type)
    }

    fn metadata(&self, key: &str) -> Option<&str> {
        self.metadata_props.iter().find(|entry| entry.key == key).map(|entry| entry.value.as_str())
    }

    /// The modules that it lies in, outermost first, joined by slashes.
    pub fn scope(&self) -> Option<String> {
        let mut path = match self.metadata(NAME_SCOPES) {
            Some(list) => modules(list),
            None => self.name.split('/').collect(),
        };
        // Both forms end with the node's own name.
        path.pop();
        path.retain(|part| !part.is_empty());
        (!path.is_empty()).then(|| path.join("/"))
    }

    /// The innermost line outside PyTorch itself, or else the innermost of all, as `file:line`.
    pub fn source(&self) -> Option<String> {
        let frames: Vec<(&str, u32)> = self.metadata(STACK_TRACE)?.lines().filter_map(frame).collect();
        let is_torch = |file: &str| {
            let file = file.replace('\\', "/");
            ["-packages/torch/", "/torch/nn/", "/torch/_"].iter().any(|folder| file.contains(folder))
        };
        let (file, line) =
            frames.iter().rfind(|(file, _)| !is_torch(file) && !file.starts_with('<')).or(frames.last())?;
        Some(format!("{file}:{line}"))
    }
}

/// PyTorch's optimiser makes some nodes without metadata. They join the modules that both neighbours are in.
pub fn fill_scopes(nodes: &mut [NodeProto]) {
    let described: Vec<usize> = (0..nodes.len()).filter(|&at| nodes[at].metadata(NAME_SCOPES).is_some()).collect();
    for pair in described.windows(2).filter(|pair| pair[1] > pair[0] + 1) {
        let [before, after] =
            [pair[0], pair[1]].map(|at| nodes[at].metadata(NAME_SCOPES).unwrap_or_default().split(','));
        let shared: Vec<&str> = before.zip(after).take_while(|(a, b)| a == b).map(|(module, _)| module).collect();
        let entry = Entry { key: NAME_SCOPES.to_owned(), value: format!("{}, '']", shared.join(",")) };
        nodes[pair[0] + 1..pair[1]].iter_mut().for_each(|node| node.metadata_props.push(entry.clone()));
    }
}

/// Reads `['', 'encoder', 'encoder.layers.0', 'linear']`, where each module repeats its parent's path.
fn modules(list: &str) -> Vec<&str> {
    let mut parent = "";
    let names = list.split(['\'', '"']).skip(1).step_by(2);
    names
        .map(|name| {
            name.strip_prefix(std::mem::replace(&mut parent, name))
                .and_then(|rest| rest.strip_prefix('.'))
                .unwrap_or(name)
        })
        .collect()
}

/// Reads `File "model.py", line 12, in forward`.
fn frame(line: &str) -> Option<(&str, u32)> {
    let (file, rest) = line.trim_start().strip_prefix("File \"")?.rsplit_once("\", line ")?;
    Some((file, rest.split(',').next()?.trim().parse().ok()?))
}
