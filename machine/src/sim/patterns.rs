//! Expansions that leave out where variables lie, so that equal layers are expanded once.

use std::rc::Rc;

use foldhash::HashMap;

use crate::error::Result;
use crate::tile::Likeness;

/// Past this all are forgotten. One layer's patterns should fit.
const MAX_BYTES: usize = 96 << 20;

pub trait Pattern {
    fn bytes(&self) -> usize;
}

pub struct Patterns<T> {
    known: HashMap<Likeness, Rc<T>>,
    bytes: usize,
}

impl<T> Default for Patterns<T> {
    fn default() -> Self {
        Self { known: HashMap::default(), bytes: 0 }
    }
}

impl<T: Pattern> Patterns<T> {
    pub fn find(&mut self, likeness: Likeness, make: impl FnOnce() -> Result<T>) -> Result<Rc<T>> {
        if let Some(known) = self.known.get(&likeness) {
            return Ok(known.clone());
        }
        let made = Rc::new(make()?);
        if self.bytes + made.bytes() > MAX_BYTES {
            *self = Self::default();
        }
        if made.bytes() <= MAX_BYTES {
            self.bytes += made.bytes();
            self.known.insert(likeness, made.clone());
        }
        Ok(made)
    }
}
