//! A model's declared inputs, and the sizes that their symbols take.

use std::collections::BTreeMap;
use std::fmt;

use super::model::Model;
use super::proto::{DimensionProto, ValueInfo};
use super::tensor::dtype_of_code;
use super::unsupported::with_missing_ops;
use crate::error::{Result, ensure, refusal};
use crate::format::{Dimension, LoadOptions};
use crate::sort::ordered_set;
use crate::tensor::{DType, Spec};

const UNNAMED: &str = "?";

/// Sizes by symbol.
pub type Symbols = BTreeMap<String, u64>;

pub fn unnamed_size() -> Dimension {
    Dimension::Symbol(UNNAMED.to_owned())
}

pub struct Declared {
    pub dtype: DType,
    /// `None` if even the rank is open.
    pub shape: Option<Vec<Dimension>>,
}

impl Declared {
    pub fn of(value: &ValueInfo) -> Result<Self> {
        let dimension = |proto: &DimensionProto| match proto.dim_value.and_then(|size| u64::try_from(size).ok()) {
            Some(size) => Dimension::Fixed(size),
            // Converters write these for a size that has no name.
            None if matches!(&*proto.dim_param, "" | "*" | "None") => unnamed_size(),
            None => Dimension::Symbol(proto.dim_param.clone()),
        };
        let read = || {
            let tensor = value.value_type.as_ref().and_then(|value_type| value_type.tensor_type.as_ref());
            let tensor = tensor.ok_or_else(|| refusal!(Unsupported, "it is not declared as a dense tensor"))?;
            let shape = tensor.shape.as_ref().map(|shape| shape.dim.iter().map(dimension).collect());
            Ok(Self { dtype: dtype_of_code(tensor.elem_type.into())?, shape })
        };
        read().map_err(|error: crate::Error| error.in_tensor(&value.name))
    }

    pub fn admits(&self, spec: &Spec) -> bool {
        let fits = |(declared, size): (&Dimension, &u64)| !matches!(declared, Dimension::Fixed(fixed) if fixed != size);
        let has_shape = |shape: &Vec<Dimension>| shape.len() == spec.rank() && shape.iter().zip(&spec.shape).all(fits);
        self.dtype == spec.dtype && self.shape.as_ref().is_none_or(has_shape)
    }

    /// Each named size, with its axis.
    pub fn symbols(&self) -> impl Iterator<Item = (usize, &str)> {
        self.shape.iter().flatten().enumerate().filter_map(|(axis, dimension)| match dimension {
            Dimension::Symbol(symbol) if symbol != UNNAMED => Some((axis, symbol.as_str())),
            _ => None,
        })
    }

    pub fn resolve(&self, sizes: &Symbols) -> Option<Vec<u64>> {
        let size = |dimension: &Dimension| match dimension {
            Dimension::Fixed(size) => Some(*size),
            Dimension::Symbol(symbol) => sizes.get(symbol.as_str()).copied(),
        };
        self.shape.as_ref()?.iter().map(size).collect()
    }
}

impl fmt::Display for Declared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(shape) = &self.shape else { return write!(f, "{} of any shape", self.dtype) };
        let sizes = shape.iter().map(|dimension| match dimension {
            Dimension::Fixed(size) => size.to_string(),
            Dimension::Symbol(symbol) => symbol.clone(),
        });
        write!(f, "{}[{}]", self.dtype, sizes.collect::<Vec<_>>().join(", "))
    }
}

pub fn declared(model: &Model) -> Result<Vec<(&str, Declared)>> {
    let inputs = model.inputs().map(|input| Ok((input.name.as_str(), Declared::of(input)?)));
    inputs.collect::<Result<_>>().map_err(|error| with_missing_ops(model, error))
}

/// The type and shape of each input, in order. A shape given for one input fixes its symbols for all.
pub fn resolve<'a>(model: &'a Model, options: &LoadOptions) -> Result<(Vec<(&'a str, Spec)>, Symbols)> {
    let inputs = declared(model)?;
    // The size of what an unsupported op gives may be fixed too.
    let results = model.graph.value_info.iter().chain(&model.graph.output);
    let results: Vec<Declared> = results.filter_map(|value| Declared::of(value).ok()).collect();
    let symbolic = results.iter().flat_map(Declared::symbols);
    let symbols = symbolic
        .filter(|(_, name)| options.dims.contains_key(*name))
        .chain(inputs.iter().flat_map(|(_, input)| input.symbols()))
        .map(|(_, name)| name);
    let symbols = ordered_set(symbols);
    let mut names: Vec<&str> = inputs.iter().map(|(name, _)| *name).collect();
    // An initializer that is listed as an input is a default, which a constant may replace.
    let listed = model.graph.input.iter().map(|input| input.name.as_str());
    names.extend(
        listed.filter(|name| options.constants.contains_key(*name) && inputs.iter().all(|(input, _)| input != name)),
    );
    options.check_names(&names, &Vec::from_iter(symbols))?;

    let given = |name: &str| options.shapes.get(name).or_else(|| Some(&options.constants.get(name)?.spec().shape));
    let mut sizes = options.dims.clone();
    for (name, declared) in &inputs {
        let Some(shape) = given(name) else { continue };
        let mismatch = |fault: String| {
            refusal!(ShapeMismatch, "input \"{name}\" is {declared}{fault}, but was given the shape {shape:?}")
                .about(name)
        };
        if !declared.admits(&Spec::new(declared.dtype, shape.clone())) {
            return Err(mismatch(String::new()));
        }
        for (axis, symbol) in declared.symbols() {
            let size = *sizes.entry(symbol.to_owned()).or_insert(shape[axis]);
            if size != shape[axis] {
                return Err(mismatch(format!(" with {symbol} = {size}")));
            }
        }
    }

    let (mut specs, mut open) = (Vec::new(), Vec::new());
    for (name, declared) in &inputs {
        match given(name).cloned().or_else(|| declared.resolve(&sizes)) {
            Some(shape) => specs.push((*name, Spec::new(declared.dtype, shape))),
            None => open.push(format!("\"{name}\" is {declared}")),
        }
    }
    let advice = "fix them with the option shapes or dims (--shape or --dim on the command line)";
    ensure!(open.is_empty(), InvalidOption, "the model's inputs have open sizes: {}; {advice}", open.join(", "));
    Ok((specs, sizes))
}
