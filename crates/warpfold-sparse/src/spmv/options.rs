//! What a plan may do, and what it did.

use warpfold::{DeviceInfo, Error, Result};

/// The bytes of `x` that stay in the L2 cache of an H100.
const PANEL_BYTES: u64 = 22 << 20;
/// The size of that cache.
const L2_BYTES: u64 = 50 << 20;

/// The settings of a [`SpmvPlan`](crate::SpmvPlan). The rounding of a product depends on them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlanOptions {
    /// Whether the plan may keep a narrower copy of the columns: 2.25 or 4 bytes an entry.
    pub narrow_columns: bool,
    /// The bytes of `x` that stay in the L2 cache. If `x` is longer and the columns are scattered,
    /// the plan multiplies by panels of this width, one after another. `None` forbids that. On a
    /// card with a smaller cache than an H100's, panels take at most the default's share of it.
    pub panel_bytes: Option<u64>,
    /// Whether the plan may keep a copy of the matrix in panels. Without one, each panel takes a
    /// pass over the whole matrix.
    pub copy_matrix: bool,
    /// The most rows plus entries that a warp is dealt: 1 to 2^20. By default it suits the format.
    pub span: Option<u32>,
    /// Threads in a block: a multiple of 32, up to 256. By default they suit the values' type.
    pub threads: Option<u32>,
}

impl Default for PlanOptions {
    fn default() -> Self {
        Self {
            narrow_columns: true,
            panel_bytes: Some(PANEL_BYTES),
            copy_matrix: true,
            span: None,
            threads: None,
        }
    }
}

/// The sizes that a schedule aims for.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    /// The most rows plus entries of a span.
    pub span: u64,
    /// Spans of even, short rows are this many times smaller.
    pub even_divisor: u64,
    pub threads: u32,
}

impl PlanFormat {
    /// The format of `passes` over the matrix's own arrays.
    pub(super) fn uncopied(passes: u32) -> Self {
        if passes > 1 { Self::Passes(passes) } else { Self::Original }
    }
}

impl PlanOptions {
    /// The width of the panels on a card, if they are allowed.
    pub(super) fn panel_bytes_on(&self, card: &DeviceInfo) -> Option<u64> {
        let most = if card.l2_bytes < L2_BYTES {
            card.l2_bytes * PANEL_BYTES / L2_BYTES
        } else {
            u64::MAX
        };
        self.panel_bytes.map(|bytes| bytes.min(most.max(1)))
    }

    /// The sizes for values of type `T` in `format`. `cargo xtask tune spmv` measures others.
    pub(super) fn sizes<T>(&self, format: PlanFormat) -> Sizes {
        let (span, even_divisor) = match (self.span, format) {
            (Some(span), _) => (span.into(), 1),
            // A span starts with a part of a chunk that it does not use.
            (None, PlanFormat::Columns16) => (4096, 1),
            (None, PlanFormat::Panels(_)) => (1024, 1),
            (None, _) => (2048, 4),
        };
        // Larger blocks share more of `x` in the L1 cache, but where a thread takes more
        // registers, fewer warps fit.
        let shares = size_of::<T>() == 4 && !matches!(format, PlanFormat::Passes(_));
        let threads = self.threads.unwrap_or(if shares { 256 } else { 128 });
        Sizes { span, even_divisor, threads }
    }

    pub(super) fn check(&self) -> Result<()> {
        let valid = self.panel_bytes != Some(0)
            && self.span.is_none_or(|span| (1..=1 << 20).contains(&span))
            && self.threads.is_none_or(|count| (32..=256).contains(&count) && count % 32 == 0);
        if valid {
            Ok(())
        } else {
            Err(Error::invalid("options", format!("break the limits of their fields: {self:?}")))
        }
    }
}

/// What a plan's products read in place of the matrix's own arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlanFormat {
    /// Nothing: the plan only remembers how the work is divided.
    Original,
    /// Columns of 32 bits, for those of 64.
    Columns32,
    /// Columns of 16 bits, within pages that each 256 entries share.
    Columns16,
    /// A copy of the matrix in this many panels of columns.
    Panels(u32),
    /// Nothing, but the matrix is read this many times: once for each panel of columns.
    Passes(u32),
}
