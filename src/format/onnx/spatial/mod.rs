//! Translations of convolution and pooling.

use super::translate::Translation;

pub fn find(_op_type: &str) -> Option<Translation> {
    None
}
