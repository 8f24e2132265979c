//! `y = alpha A x + beta y` for a CSR matrix.
//!
//! Each warp takes a *span* of about the same number of rows plus entries, and works alone. It
//! walks the span's entries a *chunk* at a time, whatever rows they belong to, so that every load
//! is coalesced, and leaves their products with `x` in shared memory. It walks the span's rows a
//! *window* of 32 at a time, a row to a lane, and adds up their products. The next chunk and the
//! next window are already on their way.
//!
//! Only a row longer than a span is shared between warps. Its parts are added by a second kernel,
//! in a fixed order.

mod chunk;
mod product;
mod spans;
mod sums;

pub use chunk::{CHUNK, Columns, InPanel, PAGES, Pages, Plain};
pub(crate) use chunk::{Chunk, Codes, PAGE_BITS, STEPS};
pub use product::Spmv;
pub use spans::{AddCarries, Cut, MENDED_SPANS, Spans};
