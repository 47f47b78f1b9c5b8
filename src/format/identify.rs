//! What a file is, by its first bytes, and whether one of its size can be read.

use std::borrow::Cow;

use super::npy;
use crate::error::{Result, bail, ensure};
use crate::words;

/// No more of a file than this is needed to tell what it is.
const OPENING_BYTES: usize = 512;

/// Protobuf's limit, and that of one allocation in WebAssembly.
const MAX_BINARY_BYTES: u64 = 1 << 31;
/// JavaScript holds no longer string.
const MAX_JSON_BYTES: u64 = 1 << 29;
/// A table takes some twenty times its size while it is read.
const MAX_TABLE_BYTES: u64 = 1 << 27;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Json,
    /// Any other text.
    Text,
    Npy,
    /// Any other bytes, which should be ONNX's.
    Binary,
}

pub const LFS_POINTER: &str = "version https://git-lfs";
pub const FETCH: &str = "fetch the file itself with git lfs pull";
const EXPORT: &str = "export the model with torch.onnx.export, or a tensor with numpy.save";
const CONVERT: &str = "convert the model to ONNX";
const UNPACK: &str = "unpack it first";

/// The files that people give by mistake, each with what to do instead.
fn foreign(opening: &[u8], text: &[u8]) -> Option<(&'static str, &'static str)> {
    let holds = |part: &[u8]| opening.windows(part.len()).any(|window| window == part);
    let starts =
        |start: &str| text.get(..start.len()).is_some_and(|found| found.eq_ignore_ascii_case(start.as_bytes()));
    Some(match opening {
        [b'P', b'K', 3, 4, ..] if holds(b"data.pkl") || holds(b"/data/0") => ("a PyTorch checkpoint", EXPORT),
        [b'P', b'K', 3, 4, ..] if holds(b".npy") => ("a NumPy .npz archive", "read it as inputs, or give one array"),
        [b'P', b'K', 3, 4, ..] if holds(b"[Content_Types].xml") || holds(b"xl/") || holds(b"spreadsheet") => {
            ("a spreadsheet or another office document", "save the table as CSV")
        }
        [b'P', b'K', 3, 4, ..] => ("a zip archive", UNPACK),
        [_, _, _, _, 0, 0, 0, 0, b'{', b'"', ..] => ("a safetensors file, which holds weights but no graph", EXPORT),
        [0x80, 2..=5, ..] => ("a Python pickle, such as a PyTorch checkpoint", EXPORT),
        [0x1f, 0x8b, ..] => ("compressed with gzip", UNPACK),
        [b'G', b'G', b'U', b'F', ..] => ("a GGUF model", CONVERT),
        [0x89, b'H', b'D', b'F', ..] => ("an HDF5 file, such as a Keras model", CONVERT),
        [_, _, _, _, b'T', b'F', b'L', b'3', ..] => ("a TensorFlow Lite model", CONVERT),
        [0x89, b'P', b'N', b'G', ..] | [0xff, 0xd8, 0xff, ..] => ("a picture", "save its pixels with numpy.save"),
        _ if starts(LFS_POINTER) => ("a Git LFS pointer", FETCH),
        _ if ["<!", "<html", "<head", "<body", "<?xml"].into_iter().any(starts) => {
            ("a web page", "download the raw file, not the page that shows it")
        }
        _ => return None,
    })
}

/// Text as UTF-8 with no byte-order mark. Other bytes come back as they are.
pub fn as_utf8(bytes: &[u8]) -> Cow<'_, [u8]> {
    let (units, is_big_endian) = match bytes {
        [0xff, 0xfe, units @ ..] | units @ [b'{', 0, 1..=0xff, 0, ..] => (units, false),
        [0xfe, 0xff, units @ ..] | units @ [0, b'{', 0, 1..=0xff, ..] => (units, true),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => return rest.into(),
    };
    let unit = |&pair| if is_big_endian { u16::from_be_bytes(pair) } else { u16::from_le_bytes(pair) };
    let letters = char::decode_utf16(units.as_chunks().0.iter().map(unit));
    letters.map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER)).collect::<String>().into_bytes().into()
}

/// The kind of a file of `size` bytes that begins with `start`, unless it is foreign or too large.
pub fn identify(start: &[u8], size: u64) -> Result<Kind> {
    let opening = &start[..start.len().min(OPENING_BYTES)];
    let decoded = as_utf8(opening);
    let text = decoded.trim_ascii_start();
    ensure!(!text.is_empty() || size > opening.len() as u64, InvalidFile, "the file is empty");
    if let Some((what, advice)) = foreign(opening, text) {
        bail!(InvalidFile, "the file is {what}; {advice}");
    }
    // Protobuf has control bytes among its first few, as ONNX's field numbers are small.
    let is_binary = decoded.iter().take(64).any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    let (kind, noun, limit) = match text {
        _ if opening.starts_with(npy::MAGIC) => (Kind::Npy, "a .npy file", MAX_BINARY_BYTES),
        _ if is_binary && !decoded.starts_with(b"{") => (Kind::Binary, "an ONNX file", MAX_BINARY_BYTES),
        [b'{', ..] => (Kind::Json, "a JSON file", MAX_JSON_BYTES),
        _ => (Kind::Text, "a CSV file", MAX_TABLE_BYTES),
    };
    ensure!(size < limit, TooLarge, "{noun} must be smaller than {}, found {size} bytes", words::bytes(limit));
    Ok(kind)
}
