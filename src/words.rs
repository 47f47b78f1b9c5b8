//! Figures and lists as the reports' sentences give them.

const MOST_LISTED: usize = 3;

/// A count with commas between its thousands.
pub fn grouped(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

pub fn plural(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// As `str::parse`, by way of the JSON reader: a second parser of floats adds 14 kB to the download.
pub fn parse_float(text: &str) -> Option<f64> {
    let (sign, magnitude) =
        text.strip_prefix('-').map_or((1.0, text.strip_prefix('+').unwrap_or(text)), |rest| (-1.0, rest));
    let words = [("inf", f64::INFINITY), ("infinity", f64::INFINITY), ("nan", f64::NAN)];
    if let Some((_, value)) = words.iter().find(|(word, _)| magnitude.eq_ignore_ascii_case(word)) {
        return Some(value.copysign(sign));
    }
    let (mantissa, exponent) = magnitude.split_once(['e', 'E']).unwrap_or((magnitude, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let power = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    let are_digits = [whole, fraction, power].iter().all(|part| part.bytes().all(|letter| letter.is_ascii_digit()));
    if !are_digits || power.is_empty() || whole.len() + fraction.len() == 0 {
        return None;
    }
    let whole = Some(whole.trim_start_matches('0')).filter(|digits| !digits.is_empty()).unwrap_or("0");
    // The syntax is right by now, so only a number beyond the range is refused.
    let read = serde_json::from_slice::<serde_json::Value>(format!("{whole}.{fraction}0e{exponent}").as_bytes());
    Some(sign * read.ok().and_then(|value| value.as_f64()).unwrap_or(f64::INFINITY))
}

/// A value to so many significant digits. Whole numbers of a readable size keep all of theirs.
pub fn number(value: f64, digits: usize) -> String {
    let (sign, magnitude) = (if value < 0.0 { "-" } else { "" }, value.abs());
    let short = parse_float(&format!("{magnitude:.*e}", digits - 1)).unwrap_or(magnitude);
    match magnitude {
        0.0 | 1e3..1e9 => format!("{sign}{}", grouped(magnitude.round() as u64)),
        1e-4..1e3 => format!("{sign}{short}"),
        _ => format!("{sign}{short:e}"),
    }
}

pub fn percent(share: f64) -> String {
    format!("{}%", number(100.0 * share, 2))
}

/// In binary units.
pub fn bytes(count: u64) -> String {
    let power = (count.max(1).ilog2() / 10).min(4);
    let unit = ["B", "KiB", "MiB", "GiB", "TiB"][power as usize];
    format!("{} {unit}", number(count as f64 / (1u64 << (10 * power)) as f64, 3))
}

/// `a`, `a and b`, `a, b and c`, or `a, b, c and 2 more`.
pub fn listed(names: &[String]) -> String {
    match names {
        [] => "nothing".to_owned(),
        [only] => only.clone(),
        _ if names.len() > MOST_LISTED + 1 => {
            format!("{} and {} more", names[..MOST_LISTED].join(", "), names.len() - MOST_LISTED)
        }
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}

/// The names in the order of their first appearance.
pub fn distinct(names: impl Iterator<Item = String>) -> Vec<String> {
    names.fold(Vec::new(), |mut kept, name| {
        if !kept.contains(&name) {
            kept.push(name);
        }
        kept
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_are_read_as_the_standard_library_reads_them() {
        let parts: [&[&str]; 4] = [
            &["", "-", "+", "--", " "],
            &["", "0", "007", "9007199254740993", "17976931348623158", "Inf", "NaN", "infinity", "1x"],
            &["", ".", ".5", ".000", ".1000000000000000055511151231257827", ".."],
            &["", "e", "E+2", "e-324", "e292", "e400", "e-99999999999", "e99999999999", "e1.5"],
        ];
        let join = |heads: Vec<String>, tails: &[&str]| {
            heads.iter().flat_map(|head| tails.iter().map(move |tail| format!("{head}{tail}"))).collect()
        };
        for text in parts.into_iter().fold(vec![String::new()], join) {
            assert_eq!(parse_float(&text).map(f64::to_bits), text.parse().ok().map(f64::to_bits), "{text:?}");
        }
    }
}
