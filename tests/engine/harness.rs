//! Building small graphs and comparing their results.

use std::collections::BTreeMap;

use ndarray::{ArrayD, IxDyn};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use tilescope::graph::{Handle, Ir, OpCall, TensorKind};
use tilescope::session::{Options, Session};
use tilescope::sim::MemoryHost;
use tilescope::tensor::{DType, HostTensor, Spec};
use tilescope::tile::Mapping;
use tilescope::{Result, ops};

pub type Array = ArrayD<f64>;
pub type Rng = Xoshiro256PlusPlus;

pub fn rng(seed: u64) -> Rng {
    Rng::seed_from_u64(seed)
}

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.random_range(0..choices.len())].clone()
}

pub fn shape_of(array: &Array) -> Vec<u64> {
    array.shape().iter().map(|&size| size as u64).collect()
}

pub fn array(shape: &[usize], values: &[f64]) -> Array {
    Array::from_shape_vec(shape, values.to_vec()).unwrap()
}

pub fn uniform(rng: &mut Rng, shape: &[usize], low: f64, high: f64) -> Array {
    Array::from_shape_simple_fn(IxDyn(shape), || rng.random_range(low..high))
}

pub fn tensor(dtype: DType, array: &Array) -> HostTensor {
    HostTensor::from_f64(Spec::new(dtype, shape_of(array)), &array.iter().copied().collect::<Vec<_>>()).unwrap()
}

/// A mapping of any of the four kinds, or none.
pub fn any_mapping(rng: &mut Rng, shape: &[u64], tiles: u32) -> Option<Mapping> {
    match rng.random_range(0..6) {
        0 => Some(Mapping::Linear { offset: Some(rng.random_range(0..tiles)) }),
        1 => Some(Mapping::Tile { tile: rng.random_range(0..tiles) }),
        2 | 3 => {
            let mut left = u64::from(tiles);
            let mut splits = vec![1; shape.len()];
            for axis in (0..shape.len()).rev() {
                splits[axis] = rng.random_range(1..=shape[axis].clamp(1, left).min(5));
                left /= splits[axis];
            }
            Some(Mapping::Grid { splits })
        }
        4 => {
            let (elements, mut begin) = (shape.iter().product::<u64>(), 0);
            let mut intervals = vec![Vec::new(); tiles.min(200) as usize];
            while begin < elements {
                let end = elements.min(begin + rng.random_range(1..=2 + elements / 20));
                let tile = rng.random_range(0..intervals.len());
                intervals[tile].push([begin, end]);
                begin = end;
            }
            Some(Mapping::Intervals { tiles: intervals })
        }
        _ => None,
    }
}

/// A graph together with values for its inputs.
#[derive(Clone, Default)]
pub struct Model {
    pub ir: Ir,
    pub inputs: BTreeMap<String, HostTensor>,
}

impl Model {
    pub fn input(&mut self, name: &str, dtype: DType, values: &Array) -> Handle {
        self.inputs.insert(name.to_owned(), tensor(dtype, values));
        self.declare(name, dtype, &shape_of(values))
    }

    /// An input with no values, for graphs that are only compiled.
    pub fn declare(&mut self, name: &str, dtype: DType, shape: &[u64]) -> Handle {
        self.ir.graph.add_tensor(name, TensorKind::Input, Spec::new(dtype, shape), None).unwrap()
    }

    pub fn stored(&mut self, name: &str, kind: TensorKind, values: &Array) -> Handle {
        let data = tensor(DType::Float32, values);
        self.ir.graph.add_tensor(name, kind, data.spec().clone(), Some(data)).unwrap()
    }

    pub fn try_op(&mut self, op: &str, operands: &[Handle], attributes: Value) -> Result<Vec<Handle>> {
        self.ir.graph.add_op(OpCall::new(ops::find(op)?, operands, attributes))
    }

    pub fn op(&mut self, op: &str, operands: &[Handle], attributes: Value) -> Handle {
        self.try_op(op, operands, attributes).unwrap()[0]
    }

    pub fn name(&self, tensor: Handle) -> String {
        self.ir.graph.tensor(tensor.id).name.clone()
    }

    pub fn output(&mut self, tensor: Handle) -> String {
        self.ir.graph.add_output(tensor).unwrap();
        self.name(tensor)
    }

    pub fn map(&mut self, tensor: Handle, mapping: Value) {
        self.ir.graph.set_mapping(tensor, serde_json::from_value(mapping).unwrap()).unwrap();
    }

    /// Gives every input a random mapping, and some results too.
    pub fn map_at_random(&mut self, rng: &mut Rng, tiles: u32) {
        let graph = self.ir.graph.clone();
        for (id, tensor) in graph.tensors() {
            let is_alias = tensor.producer.is_some_and(|node| graph.node(node).schema.in_place);
            let mapping = any_mapping(rng, &tensor.spec.shape, tiles);
            if let Some(mapping) = mapping.filter(|_| !is_alias && (tensor.producer.is_none() || rng.random_bool(0.3)))
            {
                self.ir.graph.set_mapping(graph.handle(id), mapping).unwrap();
            }
        }
    }

    pub fn host(&self) -> MemoryHost<'_> {
        let graph = &self.ir.graph;
        MemoryHost {
            inputs: graph.host_inputs().iter().map(|input| &self.inputs[&input.name].bytes()[..]).collect(),
            outputs: graph.host_outputs().iter().map(|output| vec![0; output.spec.bytes() as usize]).collect(),
        }
    }

    pub fn try_session(&self, options: Value) -> Result<Session> {
        Session::new(&self.ir, Options::from_json(&options)?)
    }

    pub fn session(&self, options: Value) -> Session {
        self.try_session(options).unwrap()
    }

    pub fn run(&self, options: Value) -> BTreeMap<String, Array> {
        arrays(self.session(options).run(&self.inputs).unwrap())
    }
}

pub fn arrays(tensors: BTreeMap<String, HostTensor>) -> BTreeMap<String, Array> {
    tensors.into_iter().map(|(name, tensor)| (name, tensor.to_array().unwrap())).collect()
}

pub fn on_tiles(tiles: u32) -> Value {
    json!({ "tiles": tiles, "allowOutOfMemory": true })
}

/// The error allowed for results of order 1, as a share of the largest expected value.
pub fn tolerance(dtype: DType) -> f64 {
    match dtype {
        // A few roundings of 2^-11 each.
        DType::Float16 => 3e-3,
        // Sums of some hundreds of terms, at 2^-24 each.
        DType::Float32 => 2e-5,
        DType::Float64 => 1e-12,
        _ => 0.0,
    }
}

#[track_caller]
pub fn assert_close(found: &Array, expected: &Array, tolerance: f64, context: &str) {
    assert_eq!(found.shape(), expected.shape(), "{context}");
    let scale = expected.iter().filter(|value| value.is_finite()).fold(1.0, |scale, value| value.abs().max(scale));
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        let agrees =
            found == expected || (found - expected).abs() <= tolerance * scale || (found.is_nan() && expected.is_nan());
        assert!(agrees, "{context}: element {index} is {found}, expected {expected}");
    }
}
