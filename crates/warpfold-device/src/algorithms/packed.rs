//! The shipped conversions and arithmetic, on packs of items that one access moves.
//!
//! Items of one or two bytes, taken singly, keep too few bytes in flight to fill the memory's pipe.

use super::Transform;
use crate::number::{Bf16, F16, Number};
use crate::simt::{keep_rolled, unroll};
use crate::sources::numeric::{Converted, Elementwise, Encoding, Formula};
use crate::sources::{Function, Load, Map, Store, Zip};
use crate::{Block, Global, Kernel};

/// The bytes of a pack of the wider type.
const PACK_BYTES: usize = 16;

/// Does the work of the [`Transform`] that it holds: in packs as far as the arrays' alignment
/// and length allow. Any grid will do.
#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct Packed<S, T>(pub Transform<S, Store<T>>);

impl<S, T> Packed<S, T> {
    /// The bytes of the wider array that a thread takes at a time.
    pub const THREAD_BYTES: usize = 2 * PACK_BYTES;
}

impl<T: Number> Kernel for Packed<Converted<T>, T> {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        let (Transform { source, sink, .. }, len) = (self.0, self.0.length.get());
        macro_rules! from {
            ($type:ty) => {{
                let input = source.array.cast::<$type>();
                Packs { block, len, inputs: [input], output: sink.0 }.map(|[item]| item.convert())
            }};
        }
        let done = match (source.encoding, source.width) {
            (Encoding::Unsigned, 1) => from!(u8),
            (Encoding::Unsigned, 2) => from!(u16),
            (Encoding::Unsigned, 4) => from!(u32),
            (Encoding::Unsigned, _) => from!(u64),
            (Encoding::Signed, 1) => from!(i8),
            (Encoding::Signed, 2) => from!(i16),
            (Encoding::Signed, 4) => from!(i32),
            (Encoding::Signed, _) => from!(i64),
            (Encoding::BrainFloat, _) => from!(Bf16),
            (Encoding::Float, 2) => from!(F16),
            (Encoding::Float, 4) => from!(f32),
            (Encoding::Float, _) => from!(f64),
        };
        self.0.write(block, done..len);
    }
}

impl<T: Number> Kernel for Packed<Map<Zip<Load<T>, Load<T>>, Elementwise<T>>, T> {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        let (Map(Zip(Load(x), Load(y)), function), len) = (self.0.source, self.0.length.get());
        let (a, b) = (function.a.loaded(), function.b.loaded());
        let packs = Packs { block, len, inputs: [x, y], output: self.0.sink.0 };
        // With its formula a constant, a loop has no branch.
        macro_rules! with {
            ($formula:expr) => {
                packs.map(|[x, y]| Elementwise { formula: $formula, a, b }.call((x, y)))
            };
        }
        let done = match function.formula {
            Formula::Axpby => with!(Formula::Axpby),
            Formula::Product => with!(Formula::Product),
            Formula::Quotient => with!(Formula::Quotient),
        };
        self.0.write(block, done..len);
    }
}

/// `INPUTS` arrays and the one that is made from them, which may be one of those.
struct Packs<'a, I, O, const INPUTS: usize> {
    block: &'a Block,
    len: u64,
    inputs: [Global<I>; INPUTS],
    output: Global<O>,
}

impl<I: Copy, O: Copy, const INPUTS: usize> Packs<'_, I, O, INPUTS> {
    const WIDER: usize =
        if size_of::<I>() > size_of::<O>() { size_of::<I>() } else { size_of::<O>() };

    /// Writes the whole packs, and returns how many items those are.
    #[inline(always)]
    fn map(&self, function: impl Fn([I; INPUTS]) -> O) -> u64 {
        if const { Self::WIDER == 1 } {
            self.map_packs::<PACK_BYTES>(function)
        } else if const { Self::WIDER == 2 } {
            self.map_packs::<{ PACK_BYTES / 2 }>(function)
        } else if const { Self::WIDER == 4 } {
            self.map_packs::<{ PACK_BYTES / 4 }>(function)
        } else {
            self.map_packs::<{ PACK_BYTES / 8 }>(function)
        }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn map_packs<const N: usize>(&self, function: impl Fn([I; INPUTS]) -> O) -> u64 {
        let addresses = self.inputs[0].address() | self.inputs[INPUTS - 1].address();
        let is_aligned = addresses.is_multiple_of(size_of::<[I; N]>() as u64)
            && self.output.address().is_multiple_of(size_of::<[O; N]>() as u64);
        let packs = if is_aligned { self.len / N as u64 } else { 0 };
        let threads = u64::from(self.block.threads());
        let load = |pack| -> [[I; N]; INPUTS] {
            unroll(|input| self.inputs[input].cast().load_vector(pack))
        };
        let store = |pack, inputs: [[I; N]; INPUTS]| {
            let items: [O; N] = unroll(|item| function(unroll(|input| inputs[input][item])));
            self.output.cast().store_vector(pack, items);
        };
        let mut first =
            u64::from(self.block.index()) * 2 * threads + u64::from(self.block.thread());
        while first < packs {
            keep_rolled();
            // The first stands in for a second that is missing, so that no branch parts the loads.
            let second = if first + threads < packs { first + threads } else { first };
            let (early, late) = (load(first), load(second));
            store(first, early);
            store(second, late);
            first += u64::from(self.block.count()) * 2 * threads;
        }
        packs * N as u64
    }
}
