//! NumPy's `.npy` files: any byte order and memory order in, little-endian and row-major out.
//!
//! The header is read here because a library's parser of Python adds 25 kB to the engine's download.

use bytes::Bytes;
use ndarray::ArrayViewD;

use super::options::raw_tensor;
use crate::error::{Error, Result, bail, ensure, refusal};
use crate::tensor::{DType, HostTensor, Spec, try_buffer};

pub const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;

/// The data starts at a multiple of this.
const ALIGNMENT: usize = 64;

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

/// A Python dictionary of the keys `descr`, `fortran_order` and `shape`, in any order.
struct Header(String);

impl Header {
    /// Gives the header and the data.
    fn split(file: &[u8]) -> Result<(Self, &[u8])> {
        let (length, rest) = match &file[MAGIC.len()..] {
            [1, _, a, b, rest @ ..] => (u16::from_le_bytes([*a, *b]).into(), rest),
            [2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]) as usize, rest),
            [major @ (0 | 4..), minor, ..] => {
                bail!(Unsupported, "the .npy file is of version {major}.{minor}, and only 1 to 3 are known")
            }
            _ => bail!(InvalidFile, "the .npy file ends within its header"),
        };
        ensure!(length <= rest.len(), InvalidFile, "the .npy file ends within its header");
        ensure!(length <= MAX_HEADER_BYTES, InvalidFile, "the .npy header claims {length} bytes");
        let letters = rest[..length].iter().filter(|letter| !letter.is_ascii_whitespace());
        let text = letters.map(|&letter| if letter == b'"' { '\'' } else { letter.into() }).collect();
        Ok((Self(text), &rest[length..]))
    }

    /// The text after a key.
    fn after(&self, key: &str) -> Option<&str> {
        Some(self.0.strip_prefix('{')?.strip_suffix('}')?.split_once(format!("'{key}':").as_str())?.1)
    }

    fn between(&self, key: &str, open: char, close: char) -> Option<&str> {
        Some(self.after(key)?.strip_prefix(open)?.split_once(close)?.0)
    }

    /// The type, and whether it is big-endian.
    fn dtype(&self) -> Result<(DType, bool)> {
        let is_record = self.after("descr").is_some_and(|value| value.starts_with('['));
        ensure!(!is_record, Unsupported, "the .npy file holds records; save a plain array of numbers");
        let stored = self.between("descr", '\'', '\'').ok_or_else(|| damaged("descr"))?;
        let code = stored.strip_prefix(['<', '>', '|', '=']).unwrap_or(stored);
        let dtype = DType::ALL.into_iter().find(|&dtype| type_code(dtype) == code);
        let dtype = dtype.ok_or_else(|| refusal!(Unsupported, "the .npy type {stored:?} is not supported"))?;
        Ok((dtype, stored.starts_with('>')))
    }

    fn is_column_major(&self) -> Result<bool> {
        match self.after("fortran_order").and_then(|rest| rest.split(',').next()) {
            Some("True") => Ok(true),
            Some("False") => Ok(false),
            _ => Err(damaged("fortran_order")),
        }
    }

    fn shape(&self) -> Result<Vec<u64>> {
        let sizes = self.between("shape", '(', ')').ok_or_else(|| damaged("shape"))?;
        // Python 2 wrote an L after long integers.
        sizes
            .split_terminator(',')
            .map(|size| size.trim_end_matches('L').parse().map_err(|_| damaged("shape")))
            .collect()
    }
}

fn damaged(key: &str) -> Error {
    refusal!(InvalidFile, "the .npy header is damaged: its \"{key}\" cannot be read")
}

pub fn read(file: &Bytes) -> Result<HostTensor> {
    let (header, rest) = Header::split(file)?;
    let (dtype, is_big_endian) = header.dtype()?;
    let spec = Spec::new(dtype, header.shape()?);
    spec.check_limits()?;
    let (expected, found) = (spec.bytes(), rest.len() as u64);
    ensure!(found == expected, InvalidFile, "the .npy file's {spec} takes {expected} bytes, found {found}");

    let mut data = file.slice_ref(rest);
    let width = dtype.bytes() as usize;
    if is_big_endian {
        data = data.chunks_exact(width).flat_map(|element| element.iter().rev().copied()).collect();
    }
    if header.is_column_major()? && !data.is_empty() {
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
    let sizes: String = shape.iter().map(|size| format!("{size}, ")).collect();
    let header = format!("{{'descr': '{order}{}', 'fortran_order': False, 'shape': ({sizes}), }}", type_code(*dtype));
    // The version and the header's length take two bytes each, and a line feed ends it.
    let before = MAGIC.len() + 4;
    let start = (before + header.len() + 1).next_multiple_of(ALIGNMENT);
    let mut file = try_buffer(start as u64 + tensor.spec().bytes())
        .ok_or_else(|| refusal!(TooLarge, "there is no room for a .npy file of {}", tensor.spec()))?;
    for part in [MAGIC, &[1, 0], &((start - before) as u16).to_le_bytes(), header.as_bytes()] {
        file.extend_from_slice(part);
    }
    file.resize(start - 1, b' ');
    file.push(b'\n');
    file.extend_from_slice(tensor.bytes());
    Ok(file)
}
