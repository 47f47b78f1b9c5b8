//! The name that was probably meant, for a refusal of one that nothing has.

/// Longer names are no slips of the pen, and comparing costs the product of two lengths.
const LONGEST_BYTES: usize = 200;
/// A shorter name is part of too many others.
const SHORTEST_PART: usize = 3;
/// Names that start alike for so long may be one word, as `attrs` and `attributes` are.
const STEM_BYTES: usize = 4;

/// `GroupNorm`, `groupNorm` and `group_norm` are one word.
fn bare(name: &str) -> String {
    name.chars().filter(|letter| !"_- ".contains(*letter)).map(|letter| letter.to_ascii_lowercase()).collect()
}

fn nearest<'a>(name: &str, known: &mut dyn Iterator<Item = &'a str>) -> Option<&'a str> {
    let word = Some(name).filter(|name| name.len() <= LONGEST_BYTES).map(bare)?;
    let rank = |candidate: &'a str| {
        let other = Some(candidate).filter(|other| other.len() <= LONGEST_BYTES && *other != name).map(bare)?;
        let edits = strsim::osa_distance(&word, &other);
        let is_slip = 3 * edits <= word.chars().count().max(other.chars().count());
        let is_part = word.len().min(other.len()) >= SHORTEST_PART && (word.contains(&other) || other.contains(&word));
        let has_stem = word.get(..STEM_BYTES).is_some_and(|stem| other.starts_with(stem));
        (is_slip || is_part || has_stem).then(|| ((!is_slip, edits, name.len().abs_diff(candidate.len())), candidate))
    };
    known.filter_map(rank).min_by_key(|(rank, _)| *rank).map(|(_, candidate)| candidate)
}

/// ` (did you mean "…"?)` to follow a name, or nothing if none of the `known` is near.
pub fn did_you_mean(name: &str, known: &mut dyn Iterator<Item = &str>) -> String {
    nearest(name, known).map(|meant| format!(" (did you mean \"{meant}\"?)")).unwrap_or_default()
}

/// The words for a `name` that is none of the `known`, of which `noun` is the singular.
pub fn unknown(noun: &str, name: &str, known: &[&str]) -> String {
    let hint = did_you_mean(name, &mut known.iter().copied());
    match known {
        [] => format!("unknown {noun} \"{name:.80}\"; there are no {noun}s"),
        _ => format!("unknown {noun} \"{name:.80}\"{hint}; the {noun}s are: {}", known.join(", ")),
    }
}
