//! Element types, shapes, and tensors as the host holds them.

mod dtype;
pub mod float16;
mod host;
pub mod shape;

pub use dtype::{DType, Element, FloatFormat};
pub use host::{BLOCK_ELEMENTS, HostTensor, try_buffer};
pub use shape::Spec;

/// Declares a 32-bit index into one table, printed with a prefix.
#[macro_export]
macro_rules! id_type {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }
    };
}
pub use id_type;
