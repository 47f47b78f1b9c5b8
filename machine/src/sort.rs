//! Sorting through one copy of the algorithm. The standard sorts add 5 kB to the engine at each use.

use std::cmp::Ordering;

const MAX_INSERTION_SORT: usize = 12;

pub trait Sort<T> {
    /// A stable sort.
    fn order_by<K: Ord>(&mut self, key: impl Fn(&T) -> K);

    fn order(&mut self)
    where
        T: Ord + Copy,
    {
        self.order_by(|&item| item);
    }
}

impl<T> Sort<T> for [T] {
    fn order_by<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        if self.len() <= MAX_INSERTION_SORT {
            for next in 1..self.len() {
                let mut at = next;
                while at > 0 && key(&self[at]) < key(&self[at - 1]) {
                    self.swap(at - 1, at);
                    at -= 1;
                }
            }
            return;
        }
        if self.is_sorted_by_key(&key) {
            return;
        }
        let mut keys = Vec::with_capacity(self.len());
        self.iter().for_each(|item| keys.push(key(item)));
        arrange(keys.len(), &|a, b| keys[a].cmp(&keys[b]), &mut |a, b| self.swap(a, b));
    }
}

#[inline(never)]
fn arrange(count: usize, compare: &dyn Fn(usize, usize) -> Ordering, swap: &mut dyn FnMut(usize, usize)) {
    let mut sources = Vec::from_iter(0..count);
    sources.sort_by(|&a, &b| compare(a, b));
    for first in 0..count {
        let mut at = first;
        loop {
            let source = std::mem::replace(&mut sources[at], at);
            if source == first || source == at {
                break;
            }
            swap(at, source);
            at = source;
        }
    }
}

/// As `collect`, which would bring the standard sort with it for each type.
pub fn ordered_set<T: Ord>(items: impl Iterator<Item = T>) -> std::collections::BTreeSet<T> {
    let mut set = std::collections::BTreeSet::new();
    set.extend(items);
    set
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_standard_stable_sort() {
        for count in 0..100u32 {
            let mut found = Vec::from_iter((0..count).map(|at| ((at * at * 7 + count * at) % 11, at)));
            let mut expected = found.clone();
            found.order_by(|item| item.0);
            expected.sort_by_key(|item| item.0);
            assert_eq!(found, expected);
        }
    }
}
