//! Translations of attention, recurrent layers and their like.

use super::translate::Translation;

pub fn find(_op_type: &str) -> Option<Translation> {
    None
}
