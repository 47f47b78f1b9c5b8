//! Translations of the ops that choose and move elements.

use super::translate::Translation;

pub fn find(_op_type: &str) -> Option<Translation> {
    None
}
