//! Tensors in JavaScript's memory. Node 20 has no `Float16Array`, so float16 lies there as floats or as bits.

use bytemuck::{cast_slice, cast_slice_mut};
use bytes::Bytes;
use js_sys::{Array, ArrayBuffer, Function, Reflect, Symbol, Uint8Array};
use wasm_bindgen::prelude::*;

use super::to_js;
use crate::error::{Result, ensure, refusal};
use crate::tensor::float16;
use crate::tensor::{BLOCK_ELEMENTS, DType, HostTensor, Spec};

#[wasm_bindgen]
extern "C" {
    /// `{ dtype, shape, data }`, with a `name` where it is one of a list.
    pub type JsTensor;
    #[wasm_bindgen(method, getter)]
    pub fn name(this: &JsTensor) -> String;
    #[wasm_bindgen(method, getter)]
    fn data(this: &JsTensor) -> TypedArray;
    #[wasm_bindgen(method, setter)]
    fn set_data(this: &JsTensor, data: &JsValue);

    type TypedArray;
    #[wasm_bindgen(method, getter)]
    fn buffer(this: &TypedArray) -> ArrayBuffer;
    #[wasm_bindgen(method, getter, js_name = byteOffset)]
    fn byte_offset(this: &TypedArray) -> f64;
    #[wasm_bindgen(method, getter, js_name = byteLength)]
    fn byte_length(this: &TypedArray) -> f64;

    // js-sys takes 32-bit offsets, and crosses the boundary again to check each copy's length.
    #[wasm_bindgen(js_name = Uint8Array)]
    type ByteView;
    #[wasm_bindgen(constructor, js_class = Uint8Array)]
    fn new(buffer: &ArrayBuffer, offset: f64, length: f64) -> ByteView;
    #[wasm_bindgen(method, getter)]
    fn length(this: &ByteView) -> f64;
    #[wasm_bindgen(method)]
    fn subarray(this: &ByteView, begin: f64, end: f64) -> ByteView;
    #[wasm_bindgen(method)]
    fn set(this: &ByteView, bytes: &[u8], offset: f64);
    #[wasm_bindgen(js_namespace = ["Uint8Array", "prototype", "set"], js_name = call)]
    fn copy_bytes(into: &mut [u8], from: ByteView);
}

fn array_class(dtype: DType) -> &'static str {
    match dtype {
        DType::Float16 | DType::Float32 => "Float32Array",
        DType::Float64 => "Float64Array",
        DType::Int8 => "Int8Array",
        DType::Int16 => "Int16Array",
        DType::Int32 => "Int32Array",
        DType::Int64 => "BigInt64Array",
        DType::Uint8 | DType::Bool => "Uint8Array",
        DType::Uint16 => "Uint16Array",
        DType::Uint32 => "Uint32Array",
        DType::Uint64 => "BigUint64Array",
    }
}

fn zeroed(bytes: u64) -> Result<Vec<u8>> {
    let buffer = usize::try_from(bytes).ok().and_then(|bytes| bytemuck::try_zeroed_vec(bytes).ok());
    buffer.ok_or_else(|| refusal!(TooLarge, "the engine's memory has no room for {bytes} bytes"))
}

pub fn copy_in(bytes: &Uint8Array) -> Result<Bytes> {
    let mut copy = zeroed(bytes.unchecked_ref::<ByteView>().length() as u64)?;
    bytes.copy_to(&mut copy);
    Ok(copy.into())
}

impl JsTensor {
    /// A tensor of zeros. With `as_bits`, the data of float16 is a `Uint16Array`.
    pub fn allocate(spec: &Spec, as_bits: bool) -> Result<Self> {
        let stored = if as_bits && spec.dtype == DType::Float16 { DType::Uint16 } else { spec.dtype };
        let construct = |class: JsValue| {
            Reflect::construct(class.unchecked_ref::<Function>(), &Array::of1(&(spec.elements() as f64).into()))
        };
        let data = Reflect::get(&js_sys::global(), &array_class(stored).into()).and_then(construct);
        let tensor: Self = to_js(spec)?.unchecked_into();
        tensor.set_data(&data.map_err(|_| refusal!(TooLarge, "there is no room for an array of {spec}"))?);
        Ok(tensor)
    }

    pub fn from_host(values: &HostTensor) -> Result<Self> {
        let tensor = Self::allocate(values.spec(), false)?;
        tensor.elements()?.write(0, values.bytes());
        Ok(tensor)
    }

    pub fn to_host(&self) -> Result<HostTensor> {
        let mut elements = self.elements()?;
        let mut bytes = zeroed(elements.spec.bytes())?;
        elements.read(0, &mut bytes);
        HostTensor::new(elements.spec, bytes)
    }

    pub fn elements(&self) -> Result<Elements> {
        let spec: Spec =
            serde_wasm_bindgen::from_value(self.into()).map_err(|error| refusal!(InvalidInput, "{error}"))?;
        let data = self.data();
        let class = Reflect::get(&data, &Symbol::to_string_tag()).ok().and_then(|class| class.as_string());
        let expected = array_class(spec.dtype);
        let width = match (spec.dtype, class.as_deref()) {
            // Going through float32 would round twice.
            (DType::Float16, Some("Float64Array")) => 8,
            (DType::Float16, Some("Uint16Array")) => 2,
            (_, class) if class != Some(expected) => {
                Err(refusal!(InvalidInput, "the data of {spec} must be a {expected}"))?
            }
            (DType::Float16, _) => 4,
            (dtype, _) => dtype.bytes(),
        };
        let (count, found) = (spec.elements(), data.byte_length() as u64 / width);
        ensure!(found == count, InvalidInput, "{spec} takes {count} values, found {found}");
        let view = ByteView::new(&data.buffer(), data.byte_offset(), data.byte_length());
        Ok(Elements { spec, view, width, floats: Vec::new() })
    }
}

/// Reads and writes a [`JsTensor`] in place. Offsets count bytes as the engine stores them.
pub struct Elements {
    pub spec: Spec,
    view: ByteView,
    /// Bytes of one element in the typed array.
    width: u64,
    floats: Vec<f32>,
}

/// The start of a buffer that only grows.
fn room(floats: &mut Vec<f32>, count: usize) -> &mut [f32] {
    if floats.len() < count {
        *floats = vec![0.0; count];
    }
    &mut floats[..count]
}

impl Elements {
    /// False once the array's buffer has been transferred or shrunk.
    pub fn is_intact(&self) -> bool {
        self.view.length() as u64 == self.spec.elements() * self.width
    }

    /// Whether the array holds the bytes that the engine stores.
    fn is_raw(&self) -> bool {
        self.width == self.spec.dtype.bytes()
    }

    pub fn read(&mut self, offset: usize, into: &mut [u8]) {
        let fetch =
            |begin: f64, into: &mut [u8]| copy_bytes(into, self.view.subarray(begin, begin + into.len() as f64));
        if self.is_raw() {
            return fetch(offset as f64, into);
        }
        for (index, block) in into.chunks_mut(2 * BLOCK_ELEMENTS).enumerate() {
            let begin = (offset / 2 + index * BLOCK_ELEMENTS) as f64 * self.width as f64;
            let floats = room(&mut self.floats, block.len() / 2);
            if self.width == 4 {
                fetch(begin, cast_slice_mut(floats));
            } else {
                let mut doubles = vec![0.0; floats.len()];
                fetch(begin, cast_slice_mut(&mut doubles));
                floats.iter_mut().zip(doubles).for_each(|(float, double)| *float = float16::round_to_odd(double));
            }
            float16::narrow_to_bytes(floats, block);
        }
    }

    /// For float16: the values from the element `first` on, as they stand in the array.
    pub fn read_unrounded(&mut self, first: usize, into: &mut [f64]) {
        let [begin, end] = [first, first + into.len()].map(|index| index as f64 * self.width as f64);
        if self.is_raw() {
            return;
        }
        if self.width == 8 {
            return copy_bytes(cast_slice_mut(into), self.view.subarray(begin, end));
        }
        let floats = room(&mut self.floats, into.len());
        copy_bytes(cast_slice_mut(floats), self.view.subarray(begin, end));
        into.iter_mut().zip(floats).for_each(|(value, float)| *value = (*float).into());
    }

    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        if self.is_raw() {
            return self.view.set(bytes, offset as f64);
        }
        for (index, block) in bytes.chunks(2 * BLOCK_ELEMENTS).enumerate() {
            let floats = room(&mut self.floats, block.len() / 2);
            float16::widen_bytes(block, floats);
            self.view.set(cast_slice(floats), (offset / 2 + index * BLOCK_ELEMENTS) as f64 * 4.0);
        }
    }
}
