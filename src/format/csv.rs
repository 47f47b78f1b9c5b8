//! Tables of numbers as spreadsheets, pandas and `numpy.savetxt` write them.

use crate::error::{Result, bail, ensure, refusal};
use crate::tensor::HostTensor;
use crate::words::parse_float;

/// Reads float64 `[rows, columns]`. Leading rows of words, comments and blank lines are skipped.
pub fn read(text: &str) -> Result<HostTensor> {
    // Comments become blank lines, so that lines keep their numbers. `#DIV/0!` is no comment.
    let text = text.replace("\r\n", "\n");
    let lines: Vec<&str> =
        text.split(['\n', '\r']).map(|line| if line.starts_with("# ") { "" } else { line }).collect();
    let text = lines.join("\n");
    // A title may hold any sign, but the last line holds numbers.
    let last = lines.iter().rev().find(|line| !line.trim().is_empty()).unwrap_or(&"");
    let delimiter = delimiter_of(last.trim());
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes());

    let (mut values, mut width, mut has_index) = (Vec::new(), None, false);
    let mut record = csv::StringRecord::new();
    while reader.read_record(&mut record).map_err(|error| refusal!(InvalidFile, "the CSV file: {error}"))? {
        let mut cells: Vec<&str> = record.iter().filter(|cell| delimiter != b' ' || !cell.is_empty()).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        if cells.is_empty() {
            continue;
        }
        let parse = |cell: &str| number(cell, delimiter);
        let is_words = cells.iter().all(|cell| parse(cell).is_none()) || is_title(&cells, delimiter);
        // pandas leaves the corner above its index empty, and numbers columns that have no names.
        let is_numbered =
            cells[0].is_empty() && (0..).zip(&cells[1..]).all(|(column, cell)| cell.parse() == Ok(column));
        if width.is_none() && (is_words || is_numbered) {
            has_index = cells[0].is_empty();
            continue;
        }
        let line = || {
            let before = &text[..reader.position().byte() as usize];
            before.trim_end_matches('\n').lines().count()
        };
        for (column, cell) in (1..).zip(&cells).skip(has_index.into()) {
            let Some(value) = parse(cell) else {
                bail!(
                    InvalidFile,
                    "the CSV file: line {}, column {column}: expected a number, found \"{cell:.40}\"",
                    line()
                );
            };
            values.push(value);
        }
        let (found, expected) = (cells.len() - usize::from(has_index), *width.get_or_insert(values.len()));
        ensure!(
            found == expected,
            InvalidFile,
            "the CSV file: line {} has {found} values, and earlier lines have {expected}",
            line()
        );
    }
    let Some(width) = width.filter(|&width| width > 0) else {
        let opening = text.trim_start().lines().next().unwrap_or_default();
        bail!(InvalidFile, "expected a .npy file or rows of numbers, found text that starts \"{opening:.60}\"");
    };
    HostTensor::from_elements(&[(values.len() / width) as u64, width as u64], &values)
}

/// Of the signs in a row of numbers, the first that parts it into numbers, or else the first.
fn delimiter_of(row: &str) -> u8 {
    let present = || b"\t;, ".iter().copied().filter(|&sign| row.contains(char::from(sign)));
    let parts = |&sign: &u8| {
        let mut cells = row.split(char::from(sign)).map(|cell| cell.trim_matches([' ', '"']));
        cells.all(|cell| cell.is_empty() || number(cell, sign).is_some())
    };
    present().find(parts).or_else(|| present().next()).unwrap_or(b',')
}

/// Where spaces part the cells, a title such as `Run 3` is several of them.
fn is_title(cells: &[&str], delimiter: u8) -> bool {
    delimiter == b' ' && number(cells[0], delimiter).is_none()
}

fn number(cell: &str, delimiter: u8) -> Option<f64> {
    let plain = || {
        let cell = cell.replace('−', "-");
        // Beside a comma as the delimiter, "1,234" could be either of two numbers.
        if delimiter == b',' { cell } else { cell.replacen(',', ".", 1) }
    };
    let truth = || ["false", "true"].iter().position(|word| cell.eq_ignore_ascii_case(word)).map(|value| value as f64);
    parse_float(cell).or_else(|| parse_float(&plain())).or_else(truth)
}
