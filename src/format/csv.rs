//! Tables of numbers as spreadsheets, pandas and `numpy.savetxt` write them.
//!
//! What could be data is never skipped: where a row might be either, it is refused.

use crate::error::{Result, bail, ensure, refusal};
use crate::tensor::HostTensor;
use crate::words::parse_float;

/// The form of a table is taken from its last row of numbers, which a footer may follow.
const MOST_FOOTER_LINES: usize = 8;

/// Reads float64 `[rows, columns]`. Leading rows of words, comments and blank lines are skipped.
pub fn read(text: &str) -> Result<HostTensor> {
    // Comments become blank lines, so that lines keep their numbers.
    let text = text.replace("\r\n", "\n");
    let lines: Vec<&str> = text.split(['\n', '\r']).map(|line| if is_comment(line) { "" } else { line }).collect();
    let text = lines.join("\n");
    let mut table = Table::like(&lines);
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(table.delimiter)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes());
    let mut record = csv::StringRecord::new();
    while reader.read_record(&mut record).map_err(|error| refusal!(InvalidFile, "the CSV file: {error}"))? {
        let cells: Vec<&str> = record.iter().filter(|cell| table.delimiter != b' ' || !cell.is_empty()).collect();
        table.add(&cells).map_err(|fault| {
            let line = text[..reader.position().byte() as usize].trim_end_matches('\n').lines().count();
            refusal!(InvalidFile, "the CSV file: line {line}{fault}")
        })?;
    }
    if table.values.is_empty() {
        let opening = text.trim_start().lines().next().unwrap_or_default();
        bail!(InvalidFile, "expected a .npy file or rows of numbers, found text that starts \"{opening:.60}\"");
    }
    HostTensor::from_elements(&[table.rows, table.values.len() as u64 / table.rows], &table.values)
}

#[derive(Default)]
struct Table {
    delimiter: u8,
    /// The cells of the last row of numbers.
    usual_width: usize,
    /// Those of the last row of words.
    header_width: usize,
    /// pandas leaves the corner above its index empty.
    has_index: bool,
    first_label: Option<f64>,
    decimal_mark: Option<u8>,
    rows: u64,
    values: Vec<f64>,
}

impl Table {
    fn like(lines: &[&str]) -> Self {
        let last =
            || lines.iter().rev().map(|line| line.trim()).filter(|line| !line.is_empty()).take(MOST_FOOTER_LINES);
        let signs = |line: &str| b"\t;, ".map(|sign| line.contains(char::from(sign)).then_some(sign));
        let of_numbers = |line: &str, delimiter: u8| {
            let cells = line.split(char::from(delimiter)).map(|cell| cell.trim_matches([' ', '"']));
            let mut count = 0;
            cells
                .filter(|cell| !cell.is_empty())
                .all(|cell| number(cell, delimiter).inspect(|_| count += 1).is_some())
                .then_some((delimiter, count))
                .filter(|_| count > 0)
        };
        let found = last()
            .find_map(|line| signs(line).into_iter().flatten().chain([b',']).find_map(|sign| of_numbers(line, sign)));
        let guess = || last().flat_map(signs).flatten().next().unwrap_or(b',');
        let (delimiter, usual_width) = found.unwrap_or_else(|| (guess(), 0));
        Self { delimiter, usual_width, ..Self::default() }
    }

    /// Whether a row above the numbers is a title or a header.
    fn is_heading(&self, cells: &[&str]) -> bool {
        let is_word = |cell: &&str| {
            let is_missing = ["na", "n/a", "null", "none"].iter().any(|word| cell.eq_ignore_ascii_case(word));
            !is_missing
                && !cell.starts_with(|first: char| first.is_ascii_digit() || "#-.".contains(first))
                && !cell.is_empty()
        };
        let is_number = |cell: &&str| number(cell, self.delimiter).is_some();
        let is_numbered =
            cells[0].is_empty() && (0..).zip(&cells[1..]).all(|(column, cell)| cell.parse() == Ok(column));
        if !cells.iter().any(is_number) {
            return cells.iter().any(is_word);
        }
        // A title such as `Run 3, 2024` could be a row with a bad cell only if it were as wide as one.
        let is_unlike_a_row = self.delimiter == b' ' || (self.usual_width > 0 && cells.len() != self.usual_width);
        is_numbered || (is_unlike_a_row && !self.has_index && is_word(&cells[0]) && !is_number(&cells[0]))
    }

    /// A refusal's words follow the line's number.
    fn add(&mut self, record: &[&str]) -> Result<()> {
        let Some(last) = record.iter().rposition(|cell| !cell.is_empty()) else { return Ok(()) };
        if self.rows == 0 && self.is_heading(&record[..=last]) {
            (self.header_width, self.has_index) = (last + 1, record[0].is_empty());
            return Ok(());
        }
        // Empty cells at the end are no values, unless the header names their columns.
        let cells = &record[..self.header_width.clamp(last + 1, record.len())];
        self.has_index &= self.rows > 0 || cells.len() == self.header_width;
        if self.has_index {
            self.check_label(cells[0])?;
        }
        let before = self.values.len();
        for (column, cell) in (1..).zip(cells).skip(self.has_index.into()) {
            let value = self.value(cell).map_err(|fault| refusal!(InvalidFile, ", column {column}: {fault}"))?;
            self.values.push(value);
        }
        let found = self.values.len() - before;
        let expected = before.checked_div(self.rows as usize).unwrap_or(found);
        ensure!(found == expected, InvalidFile, " has {found} values, and earlier lines have {expected}");
        self.rows += 1;
        Ok(())
    }

    fn check_label(&mut self, cell: &str) -> Result<()> {
        let Some(label) = number(cell, self.delimiter) else { return Ok(()) };
        let first = *self.first_label.get_or_insert(label);
        let counts_rows = (first == 0.0 || first == 1.0) && label == first + self.rows as f64;
        ensure!(
            counts_rows,
            InvalidFile,
            ": the first column has no name, but does not count the rows; name it, or remove it"
        );
        Ok(())
    }

    fn value(&mut self, cell: &str) -> Result<f64> {
        let Some(value) = number(cell, self.delimiter) else {
            bail!(InvalidFile, "expected a number, found \"{cell:.40}\"")
        };
        // One of two marks parts thousands, and `6.000` is then not the 6 that it reads as.
        let mark = cell.bytes().find(|letter| b".,".contains(letter));
        let is_usual = mark.is_none_or(|mark| mark == *self.decimal_mark.get_or_insert(mark));
        ensure!(is_usual, InvalidFile, "\"{cell:.40}\" has another decimal mark than earlier numbers");
        Ok(value)
    }
}

/// A spreadsheet's `#DIV/0!` or `#N/A` is none.
fn is_comment(line: &str) -> bool {
    line.starts_with('#') && !matches!(line.as_bytes(), [_, b'A'..=b'Z', b'A'..=b'Z' | b'/', ..])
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
