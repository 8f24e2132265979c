//! The order in which a triangle's rows are taken.

use warpfold::launch::{Call, Grid};
use warpfold::{
    Buffer, DeviceRadixSort, DeviceReduce, DeviceTransform, Error, Index, Result, SortOptions,
    Stream,
};
use warpfold_device::Global;
use warpfold_device::grid::Indices;
use warpfold_sparse_kernels::triangular::{BATCH, Levels, Side, Sweep};
use warpfold_sparse_kernels::{Offsets, Sparse, Structure, Teams};

use crate::launch::{null, warp_grid};
use crate::{CsrView, Triangle, Value};

/// The levels that warps are launched for. Those that are early load their rows meanwhile.
const LEVELS_AHEAD: u64 = 16;
/// A row longer than this holds up the others of its warp. They need not share one if levels have, on
/// average, no more rows than `THIN_LEVEL`.
const LONG_ROW: u64 = 512;
const THIN_LEVEL: u64 = 512;
/// The most warps for each multiprocessor.
const RESIDENT_WARPS: u64 = 48;

/// The rows by *level*: the length of the longest chain of dependencies that ends with each.
pub(super) struct Order<I> {
    side: Side,
    rows: Buffer<I>,
    /// The place of each row among those.
    places: Buffer<I>,
    pub levels: u64,
    /// Whether each row gets a warp of its own.
    is_spread: bool,
}

/// The counter of tickets, and then an item for each row, all zero.
pub(super) struct Board(Buffer<u64>);

impl Board {
    /// The items start in a line of the cache of their own.
    const FIRST_ITEM: usize = 16;

    pub fn new<U>(stream: &Stream, rows: usize) -> Result<Self> {
        let mut words = stream.scratch(Self::FIRST_ITEM + (rows * size_of::<U>()).div_ceil(8))?;
        stream.zero(&mut words).map(|()| Self(words))
    }

    /// The counter and the items.
    pub fn bind(&mut self, call: &Call) -> Result<(Global<u64>, Global<u64>)> {
        call.write("scratch", &mut self.0).map(|words| (words, words.skip(Self::FIRST_ITEM as u64)))
    }
}

/// The sweep along the diagonal, in no other order.
fn plain_sweep<R>(
    structure: Structure,
    side: Side,
    (tickets, board): (Global<u64>, Global<u64>),
    recurrence: R,
) -> Sweep<R> {
    let teams = Teams::covering(structure.nnz.div_ceil(structure.rows.max(1)), BATCH);
    let (order, places) = (Indices::u32(null()), Offsets::new(null::<u32>(), 0));
    Sweep { structure, side, order, places, teams, tickets, board: board.cast(), recurrence }
}

/// Warps for about `wanted` tickets at a time, as far as the card holds them.
fn grid(stream: &Stream, wanted: u64) -> Grid {
    warp_grid(wanted.min(RESIDENT_WARPS * u64::from(stream.device().info().multiprocessors)), 128)
}

impl<I: Index> Order<I> {
    /// Waits for the number of levels.
    pub fn new<T: Value, O: Index>(
        stream: &Stream,
        matrix: CsrView<T, O, I>,
        triangle: Triangle,
    ) -> Result<Self> {
        let (len, cols) = matrix.shape();
        if len != cols {
            return Err(Error::invalid(
                "the matrix",
                format!("is {len} x {cols}, but must be square"),
            ));
        }
        matrix.check_lines_fit()?;
        let side = if triangle == Triangle::Lower { Side::Lower } else { Side::Upper };
        let mut board = Board::new::<u64>(stream, len)?;
        // SAFETY: the matrix is valid and square, the board is zero, and a row waits only for rows
        // with earlier tickets.
        unsafe {
            stream.enqueue(|call| {
                let sweep = plain_sweep(
                    matrix.bind(call)?.matrix.structure,
                    side,
                    board.bind(call)?,
                    Levels,
                );
                call.launch(
                    Sparse,
                    &sweep,
                    grid(stream, (len as u64).div_ceil(sweep.teams.count().into())),
                )
            })?;
        }
        let of_rows = board.0.slice(Board::FIRST_ITEM..)?;
        let levels = DeviceReduce::max(stream, of_rows)?.unwrap_or(0);
        let (mut rows, mut places) = (stream.allocate::<I>(len)?, stream.allocate(len)?);
        let options = SortOptions::ascending().bits(0..u64::BITS - levels.leading_zeros());
        DeviceRadixSort::indices(stream, of_rows, &mut rows, options)?;
        let (mut counting, one) =
            (stream.scratch::<I>(len)?, I::try_from(1).unwrap_or(I::zeroed()));
        DeviceTransform::sequence(stream, &mut counting, I::zeroed(), one)?;
        DeviceTransform::scatter(stream, &counting, &rows, &mut places)?;
        let is_spread = matrix.facts.longest > LONG_ROW && len as u64 <= THIN_LEVEL * levels;
        Ok(Self { side, rows, places, levels, is_spread })
    }

    pub fn bytes(&self) -> u64 {
        (2 * self.rows.len() * size_of::<I>()) as u64
    }

    pub fn rows(&self, call: &Call) -> Result<Indices> {
        call.indices("the order", &self.rows)
    }

    /// The sweep of `recurrence` in this order, over the `structure` that it was made for.
    pub fn sweep<R>(
        &self,
        call: &Call,
        structure: Structure,
        board: &mut Board,
        recurrence: R,
    ) -> Result<Sweep<R>> {
        let (order, places) =
            (self.rows(call)?, Offsets::new(call.read("the order", &self.places)?, 0));
        let plain = plain_sweep(structure, self.side, board.bind(call)?, recurrence);
        let teams = if self.is_spread { Teams::covering(u64::MAX, BATCH) } else { plain.teams };
        Ok(Sweep { order, places, teams, ..plain })
    }

    /// The grid of a kernel whose tickets are for `height` rows each.
    pub fn grid(&self, stream: &Stream, height: u32) -> Grid {
        let tickets = (self.rows.len() as u64).div_ceil(height.into());
        grid(stream, tickets.min(LEVELS_AHEAD * tickets.div_ceil(self.levels.max(1))))
    }
}
