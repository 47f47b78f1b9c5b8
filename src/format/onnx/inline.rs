//! Writes out the calls of a model's own functions, and gives all values of subgraphs names of their own.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use prost::Message;

use super::proto::{AttributeProto, FunctionProto, GraphProto, NodeProto, TensorProto, ValueInfo};
use super::translate;
use crate::error::{Result, ensure};
use crate::graph::OpNames;

const MAX_DEPTH: usize = 64;
/// Functions that each call the next twice would otherwise grow without bound.
const MAX_INLINED_BYTES: usize = 1 << 27;
/// About what a node, an attribute or a name takes in memory beyond its bytes in the file.
const PART_BYTES: usize = 64;

/// What names mean in one function's body or one subgraph.
#[derive(Clone, Default)]
struct Frame {
    values: HashMap<String, String>,
    /// The caller's names for the results that are still to be made.
    results: HashMap<String, String>,
    attributes: Vec<AttributeProto>,
    /// The call, without its inputs and attributes.
    call: Option<NodeProto>,
    depth: usize,
}

#[derive(Default)]
struct Inliner<'a> {
    functions: HashMap<(&'a str, &'a str, &'a str), &'a FunctionProto>,
    taken: HashSet<String>,
    numbers: OpNames,
    initializers: Vec<TensorProto>,
    declarations: Vec<ValueInfo>,
    inlined_bytes: usize,
}

pub fn flatten(mut graph: GraphProto, functions: &[FunctionProto]) -> Result<GraphProto> {
    if functions.is_empty() && graph.node.iter().all(|node| node.subgraphs().next().is_none()) {
        return Ok(graph);
    }
    let sources = graph.input.iter().map(|input| &input.name).chain(graph.initializer.iter().map(|data| &data.name));
    let mut inliner = Inliner {
        functions: functions.iter().map(|each| ((&*each.domain, &*each.name, &*each.overload), each)).collect(),
        taken: sources.chain(graph.node.iter().flat_map(|node| &node.output)).cloned().collect(),
        ..Inliner::default()
    };
    graph.node = inliner.expand(take(&mut graph.node), &mut Frame::default())?;
    graph.initializer.append(&mut inliner.initializers);
    graph.value_info.append(&mut inliner.declarations);
    Ok(graph)
}

impl Frame {
    fn resolve(&self, name: &mut String) {
        if let Some(meaning) = self.values.get(name) {
            name.clone_from(meaning);
        }
    }

    /// The call's attribute that one refers to.
    fn given(&self, attribute: &AttributeProto) -> Option<&AttributeProto> {
        self.attributes.iter().find(|given| given.name == attribute.ref_attr_name)
    }

    /// An attribute with the call's value, if it refers to one. `None` if the call gave none.
    fn bind(&self, attribute: AttributeProto) -> Option<AttributeProto> {
        if attribute.ref_attr_name.is_empty() {
            return Some(attribute);
        }
        let given = self.given(&attribute)?;
        Some(AttributeProto { name: attribute.name, ..given.clone() })
    }
}

impl Inliner<'_> {
    fn charge(&mut self, bytes: usize, parts: usize) -> Result<()> {
        self.inlined_bytes = self.inlined_bytes.saturating_add(bytes).saturating_add(PART_BYTES * parts);
        let is_bounded = self.inlined_bytes <= MAX_INLINED_BYTES;
        ensure!(is_bounded, TooLarge, "written out, the model's functions exceed {MAX_INLINED_BYTES} bytes");
        Ok(())
    }

    /// Gives a new value of the frame a name that no other has.
    fn define(&mut self, name: &mut String, frame: &mut Frame) {
        let prefix = frame.call.as_ref().map(|call| call.name.as_str());
        let unused = || self.numbers.first_free(prefix, name, |candidate| self.taken.contains(candidate));
        let fresh = frame.results.remove(name).unwrap_or_else(unused);
        self.taken.insert(fresh.clone());
        frame.values.insert(std::mem::replace(name, fresh.clone()), fresh);
    }

    fn expand(&mut self, nodes: Vec<NodeProto>, frame: &mut Frame) -> Result<Vec<NodeProto>> {
        ensure!(frame.depth <= MAX_DEPTH, InvalidGraph, "functions and subgraphs nest more than {MAX_DEPTH} deep");
        let mut expanded = Vec::with_capacity(nodes.len());
        for mut node in nodes {
            node.input.iter_mut().for_each(|name| frame.resolve(name));
            // Such a graph's names are the caller's, which the function's own would capture.
            let is_given_graph = |own: &AttributeProto| frame.given(own).is_some_and(|given| given.g.is_some());
            ensure!(!node.attribute.iter().any(is_given_graph), Unsupported, "a function cannot be given a graph");
            node.attribute = take(&mut node.attribute).into_iter().filter_map(|each| frame.bind(each)).collect();
            for graph in node.attribute.iter_mut().filter_map(|attribute| attribute.g.as_deref_mut()) {
                self.expand_subgraph(
                    graph,
                    Frame { depth: frame.depth + 1, results: HashMap::new(), ..frame.clone() },
                )?;
            }
            if frame.depth > 0 {
                node.output.iter_mut().filter(|name| !name.is_empty()).for_each(|name| self.define(name, frame));
            }
            if let Some(call) = &frame.call {
                node.name = format!("{}/{}", call.name, node.label().trim_start_matches('/'));
                node.metadata_props.splice(0..0, call.metadata_props.iter().cloned());
                let parts = node.input.len() + node.output.len() + node.metadata_props.len() + 2 * node.attribute.len();
                self.charge(node.encoded_len(), 2 + parts)?;
            }
            match self.functions.get(&(&*node.domain, &*node.op_type, &*node.overload)).copied() {
                Some(function) if translate::of(&node).is_none() => {
                    expanded.extend(self.expand_call(node, function, frame.depth)?)
                }
                _ => expanded.push(node),
            }
        }
        Ok(expanded)
    }

    fn expand_subgraph(&mut self, graph: &mut GraphProto, mut frame: Frame) -> Result<()> {
        ensure!(graph.sparse_initializer.is_empty(), Unsupported, "sparse initializers are not supported");
        graph.input.iter_mut().for_each(|input| self.define(&mut input.name, &mut frame));
        graph.initializer.iter_mut().for_each(|tensor| self.define(&mut tensor.name, &mut frame));
        graph.node = self.expand(take(&mut graph.node), &mut frame)?;
        graph.output.iter_mut().chain(&mut graph.value_info).for_each(|value| frame.resolve(&mut value.name));
        self.initializers.append(&mut graph.initializer);
        self.declarations.extend(take(&mut graph.value_info).into_iter().chain(graph.output.iter().cloned()));
        Ok(())
    }

    fn expand_call(&mut self, mut call: NodeProto, function: &FunctionProto, depth: usize) -> Result<Vec<NodeProto>> {
        let (inputs, outputs, name) = (take(&mut call.input), take(&mut call.output), &function.name);
        let fits = inputs.len() <= function.input.len() && outputs.len() <= function.output.len();
        ensure!(fits, InvalidGraph, "a call of function {name} has more inputs or outputs than the function");
        let parts = function.input.len() + function.attribute_proto.len() + function.value_info.len();
        self.charge(function.encoded_len(), parts)?;
        call.name = call.label().to_owned();
        let given = inputs.into_iter().chain(std::iter::repeat(String::new()));
        let results: Vec<_> =
            function.output.iter().cloned().zip(outputs).filter(|(_, name)| !name.is_empty()).collect();
        let mut frame = Frame {
            results: results.iter().cloned().collect(),
            values: function.input.iter().cloned().zip(given).collect(),
            attributes: [take(&mut call.attribute), function.attribute_proto.clone()].concat(),
            call: Some(call.clone()),
            depth: depth + 1,
        };
        let mut nodes = self.expand(function.node.clone(), &mut frame)?;
        for mut declaration in function.value_info.iter().cloned() {
            if frame.values.contains_key(&declaration.name) && !function.input.contains(&declaration.name) {
                frame.resolve(&mut declaration.name);
                self.declarations.push(declaration);
            }
        }
        for (mut result, output) in results {
            ensure!(frame.values.contains_key(&result), UnknownTensor, "nothing in function {name} gives \"{result}\"");
            frame.resolve(&mut result);
            if result != output {
                let (input, output, op_type) = (vec![result], vec![output], "Identity".to_owned());
                nodes.push(NodeProto { input, output, op_type, domain: String::new(), ..call.clone() });
            }
        }
        Ok(nodes)
    }
}
