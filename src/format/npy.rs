//! NumPy's `.npy` files: any byte order and memory order in, little-endian and row-major out.

use bytes::Bytes;
use ndarray::ArrayViewD;
use npyz::{Endianness, NpyHeader, Order, WriteOptions, WriterBuilder};

use super::options::raw_tensor;
use crate::error::{Result, bail, ensure, refusal};
use crate::tensor::{DType, HostTensor, Spec};

pub const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;

/// NumPy's code for a type, without the byte order.
fn type_code(dtype: DType) -> String {
    let kind = match dtype {
        DType::Bool => 'b',
        _ if dtype.is_float() => 'f',
        _ if dtype.is_signed_integer() => 'i',
        _ => 'u',
    };
    format!("{kind}{}", dtype.bytes())
}

/// The parser trusts a header's length, nesting and sizes, so they are checked before it runs.
fn check_header(file: &[u8]) -> Result<()> {
    let (length, rest) = match &file[MAGIC.len()..] {
        [1, _, a, b, rest @ ..] => (u16::from_le_bytes([*a, *b]).into(), rest),
        [_, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]) as usize, rest),
        _ => bail!(InvalidFile, "the .npy file ends within its header"),
    };
    ensure!(length <= rest.len(), InvalidFile, "the .npy file ends within its header");
    ensure!(length <= MAX_HEADER_BYTES, InvalidFile, "the .npy header claims {length} bytes");
    let header = String::from_utf8_lossy(&rest[..length]);
    ensure!(!header.contains('['), Unsupported, "the .npy file holds records or dates; save a plain array of numbers");
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || " \n{}()'\",:<>|=_".contains(letter);
    let is_flat = header.matches(['(', '{']).count() <= 2;
    ensure!(is_flat && header.chars().all(is_plain), InvalidFile, "the .npy header is damaged");
    let numbers = header.split(|letter: char| !letter.is_ascii_digit()).filter(|digits| !digits.is_empty());
    let span = numbers.into_iter().try_fold(1u64, |span, digits| span.checked_mul(digits.parse::<u64>().ok()?.max(1)));
    ensure!(span.is_some(), TooLarge, "the .npy header claims a shape of more than 2^64 bytes");
    Ok(())
}

pub fn read(file: &Bytes) -> Result<HostTensor> {
    check_header(file)?;
    let mut rest = &file[..];
    let header = NpyHeader::from_reader(&mut rest)
        .map_err(|error| refusal!(InvalidFile, "the .npy header is damaged: {error}"))?;
    let unsupported = || refusal!(Unsupported, "the .npy type {} is not supported", header.dtype().descr());
    let npyz::DType::Plain(stored) = header.dtype() else { return Err(unsupported()) };
    let code = format!("{}{}", stored.type_char().to_str(), stored.size_field());
    let dtype = DType::ALL.into_iter().find(|&dtype| type_code(dtype) == code).ok_or_else(unsupported)?;
    let spec = Spec::new(dtype, header.shape());
    spec.check_limits()?;
    let (expected, found) = (spec.bytes(), rest.len() as u64);
    ensure!(found == expected, InvalidFile, "the .npy file's {spec} takes {expected} bytes, found {found}");

    let mut data = file.slice_ref(rest);
    let width = dtype.bytes() as usize;
    if stored.endianness() == Endianness::Big {
        data = data.chunks_exact(width).flat_map(|element| element.iter().rev().copied()).collect();
    }
    if header.order() == Order::Fortran && !data.is_empty() {
        data = to_row_major(&data, &spec.shape, width);
    }
    raw_tensor(spec, data)
}

fn to_row_major(data: &[u8], shape: &[u64], width: usize) -> Bytes {
    // Column-major data is the row-major data of the reversed shape; an element's bytes stay last.
    let stored: Vec<usize> = shape.iter().rev().map(|&size| size as usize).chain([width]).collect();
    let axes: Vec<usize> = (0..shape.len()).rev().chain([shape.len()]).collect();
    let array = ArrayViewD::from_shape(stored, data).expect("the length was checked against the shape");
    array.permuted_axes(axes).iter().copied().collect()
}

pub fn write_npy(tensor: &HostTensor) -> Result<Vec<u8>> {
    let Spec { dtype, shape } = tensor.spec();
    let order = if dtype.bytes() == 1 { '|' } else { '<' };
    let stored = format!("{order}{}", type_code(*dtype)).parse().expect("every dtype has a NumPy code");
    let options = WriteOptions::new_header_only().dtype(npyz::DType::Plain(stored)).shape(shape);
    let mut file = options
        .writer(Vec::new())
        .write_header_only()
        .map_err(|error| refusal!(Internal, "cannot write a .npy header: {error}"))?;
    file.extend_from_slice(tensor.bytes());
    Ok(file)
}
