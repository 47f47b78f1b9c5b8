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

/// A value to so many significant digits. Whole numbers of a readable size keep all of theirs.
pub fn number(value: f64, digits: usize) -> String {
    let (sign, magnitude) = (if value < 0.0 { "-" } else { "" }, value.abs());
    let short: f64 = format!("{magnitude:.*e}", digits - 1).parse().unwrap_or(magnitude);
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
