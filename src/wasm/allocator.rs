//! The standard allocator, made to grow the memory in large steps.
//!
//! Left alone it grows by as little as 64 KiB, and V8 answers each growth with garbage collection.

use std::alloc::{GlobalAlloc, Layout, System};
use std::arch::wasm32::memory_size;
use std::hint::black_box;

const PAGE_BYTES: usize = 64 << 10;
/// Spare pages cost address space only, until they are written.
const MAX_SPARE_PAGES: usize = 2048;

struct Growing;

#[global_allocator]
static ALLOCATOR: Growing = Growing;

/// If `allocate` had to grow the memory, grows it by up to half as much again.
#[inline]
fn with_room_to_spare(allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    let pages = memory_size::<0>();
    let allocated = allocate();
    if memory_size::<0>() != pages {
        reserve((pages / 2).clamp(16, MAX_SPARE_PAGES) * PAGE_BYTES);
    }
    allocated
}

#[cold]
fn reserve(bytes: usize) {
    let Ok(layout) = Layout::from_size_align(bytes, 1) else { return };
    // SAFETY: the size is not zero, and the block is freed with the layout that it was made with.
    unsafe {
        let spare = black_box(System.alloc(layout));
        if !spare.is_null() {
            System.dealloc(spare, layout);
        }
    }
}

// `System` reads a header before each block. Where it is inlined, LLVM takes that for a read outside
// the block and drops it, so `black_box` hides where a pointer came from.
// SAFETY: every call is passed on to `System` as it came.
unsafe impl GlobalAlloc for Growing {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        with_room_to_spare(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        with_room_to_spare(|| unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        with_room_to_spare(|| unsafe { System.realloc(black_box(pointer), layout, size) })
    }

    #[inline(never)]
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(black_box(pointer), layout) }
    }
}
