//! Views and layouts, against arrays of element numbers and owners that are written out in full.

use ndarray::{Axis, concatenate};
use rand::RngExt;
use rand::seq::SliceRandom;
use tilescope::sim::{MemoryHost, Simulator};
use tilescope::storage::{Allocation, Liveness};
use tilescope::tensor::float16::Overflow;
use tilescope::tensor::{DType, HostTensor, Spec};
use tilescope::tile::{Builder, ComputeSet, Mapping, Placement, Target, View};
use tilescope::vertex::Map;

use crate::harness::*;
use crate::reference;
use crate::values::seeds;

const TILES: u32 = 11;

fn any_placement(rng: &mut Rng, shape: &[u64]) -> Placement {
    let mapping = any_mapping(rng, shape, TILES).unwrap_or(Mapping::Linear { offset: None });
    Placement::dense(
        shape,
        mapping.layout(&Spec::new(DType::Float32, shape), &Target { tiles: TILES, ..Target::mk2() }, 0..TILES).unwrap(),
    )
}

/// Applies one random view to both a view and the array of what it should hold.
fn transform(rng: &mut Rng, view: &View, numbers: &Array) -> (View, Array) {
    let axis = rng.random_range(0..numbers.ndim());
    let size = numbers.shape()[axis];
    match rng.random_range(0..6) {
        0 => {
            let (first, step) = (rng.random_range(0..size) as i64, pick(rng, &[1, 2, 3, -1, -2]));
            let chosen = (0..).map(|count| first + count * step).take_while(|index| (0..size as i64).contains(index));
            let chosen: Vec<usize> = chosen.map(|index| index as usize).collect();
            (view.slice_by(axis, first as u64, chosen.len() as u64, step), reference::take(numbers, axis, &chosen))
        }
        1 => {
            let mut order: Vec<usize> = (0..numbers.ndim()).collect();
            order.shuffle(rng);
            (view.permute(&order), numbers.clone().permuted_axes(order))
        }
        2 => {
            let zeros = reference::take(numbers, axis, &[0, 0]) * 0.0;
            (view.pad(axis, 2, 2), concatenate![Axis(axis), zeros, *numbers, zeros])
        }
        3 => (View::concat(&[view.clone(), view.clone()], axis), concatenate![Axis(axis), *numbers, *numbers]),
        4 => {
            let repeated = reference::take(&numbers.clone().insert_axis(Axis(0)), 0, &[0, 0]);
            (view.broadcast(&shape_of(&repeated)), repeated)
        }
        _ => {
            let mut shape = numbers.shape().to_vec();
            shape.shuffle(rng);
            let reshaped = reference::reshape(numbers, &shape);
            view.reshape(&shape_of(&reshaped)).map_or_else(|| (view.clone(), numbers.clone()), |view| (view, reshaped))
        }
    }
}

#[test]
fn any_view_of_any_layout_is_copied_fetched_and_counted_correctly() {
    for seed in seeds(1500) {
        let rng = &mut rng(seed);
        let shape: Vec<usize> = (0..rng.random_range(1..=3)).map(|_| rng.random_range(1..=9)).collect();
        let original =
            array(&shape, &(1..=shape.iter().product()).map(|number: usize| number as f64).collect::<Vec<_>>());
        let mut builder = Builder::new(Target { tiles: TILES, ..Target::mk2() });
        let source = builder.variable("source", DType::Float32, &any_placement(rng, &shape_of(&original)));
        builder.host_write("source", 0, &source);
        let (mut view, mut numbers) = (source.clone(), original.clone());
        for _ in 0..rng.random_range(0..=4) {
            (view, numbers) = transform(rng, &view, &numbers);
        }

        let placement = any_placement(rng, view.shape());
        let [copied, computed] = ["copied", "computed"].map(|name| builder.variable(name, DType::Float32, &placement));
        builder.copy("copy", &view, &copied).unwrap();
        let identity = Map::cast(DType::Float32, DType::Float32);
        builder
            .compute(ComputeSet::new("identity", identity, placement, &[view.clone()]), std::slice::from_ref(&computed))
            .unwrap();
        [&view, &copied, &computed]
            .into_iter()
            .enumerate()
            .for_each(|(output, view)| builder.host_read("result", output, view));
        let program = builder.finish();
        program.verify().unwrap_or_else(|error| panic!("seed {seed}: {error}"));

        let compact = view.placement().and_then(|placement| placement.compact().unwrap());
        let clone = compact.map(|placement| Builder::new(Target::mk2()).variable("clone", DType::Float32, &placement));
        let mut crossing = 0;
        for (index, &number) in (0..).zip(&numbers).filter(|(_, number)| **number > 0.0) {
            let owner = source.owner(number as u64 - 1);
            assert_eq!(view.owner(index), owner, "seed {seed}");
            assert!(clone.as_ref().is_none_or(|clone| clone.owner(index) == owner), "seed {seed}");
            crossing += u64::from(owner != copied.owner(index));
        }
        assert_eq!(program.steps[1].exchange_bytes(), 4 * crossing, "seed {seed}");

        let allocation = Allocation::of(&program, &Liveness::of(&program), 0..TILES);
        let mut simulator = Simulator::new(&program, allocation, Overflow::Infinity).unwrap();
        let input = tensor(DType::Float32, &original);
        let mut host = MemoryHost { inputs: vec![input.bytes()], outputs: vec![vec![1; 4 * numbers.len()]; 3] };
        simulator.run_to(&program, u64::MAX, &mut host).unwrap();
        for bytes in host.outputs {
            assert_eq!(HostTensor::new(view.spec(), bytes).unwrap().to_array().unwrap(), numbers, "seed {seed}");
        }
    }
}

#[test]
fn the_linear_mapping_splits_as_poplibs_does() {
    let sizes = |elements: u64| -> Vec<u64> {
        let layout = Mapping::Linear { offset: None }
            .layout(&Spec::new(DType::Float32, [elements]), &Target::mk2(), 0..1472)
            .unwrap();
        layout.shares().map(|(_, elements)| elements).collect()
    };
    assert_eq!(sizes(62), [62]);
    assert_eq!(sizes(100), [32, 34, 34]);
    assert_eq!(sizes(47_104), [32; 1472]);
    assert_eq!(sizes(47_105).len(), 1386);
}
