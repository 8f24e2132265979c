//! A call of every family behind one signature, each with a plain loop, for tests that mix them.

mod checker;
mod itemwise;
mod look_backs;

use std::fmt;

pub use checker::Checker;
use fastrand::Rng;
pub use look_backs::LOOK_BACKS;
use warpfold::*;
use warpfold_test_kernels::stress::Verify;

/// Blank words after the outputs.
const GUARDS: usize = 8;

/// A call that leaves its results on the device, and the plain loop that gives the same.
pub struct Family {
    pub name: &'static str,
    call: fn(&Stream, &Inputs, Outputs) -> Result<()>,
    expected: fn(&Data) -> Expected,
}

pub fn all() -> impl Iterator<Item = &'static Family> + Clone {
    LOOK_BACKS.iter().chain(itemwise::ITEMWISE)
}

/// Arrays of one length, on the host or the device, and the offsets of segments that cover them.
struct Arrays<Words, Bytes> {
    items: Words,
    /// Ascending, in runs.
    keys: Words,
    flags: Bytes,
    /// A permutation.
    order: Words,
    offsets: Words,
}

type Data = Arrays<Vec<u32>, Vec<u8>>;
type Inputs = Arrays<Buffer<u32>, Buffer<u8>>;

/// Two arrays as long as the inputs, and one value.
struct Outputs<'a> {
    first: SliceMut<'a, u32>,
    second: SliceMut<'a, u32>,
    total: &'a mut Scalar<u64>,
}

/// The starts of the two arrays, and the value. All else must stay as it was.
struct Expected(Vec<u32>, Vec<u32>, Option<u64>);

impl Data {
    fn random(seed: u64, len: usize) -> Self {
        let random = &mut Rng::with_seed(seed);
        let items = Vec::from_iter((0..len).map(|_| random.u32(..)));
        let (run, density, mut key) = (1 << random.u32(1..=len.ilog2()), random.u8(..), 0);
        let keys = Vec::from_iter((0..len).map(|_| {
            key += u32::from(random.u32(..run) == 0);
            key
        }));
        let flags = Vec::from_iter((0..len).map(|_| u8::from(random.u8(..) < density)));
        let mut order = Vec::from_iter(0..len as u32);
        random.shuffle(&mut order);
        // Most segments crowd into a part of the items, so that some are empty and one is long.
        let crowded = len as u32 >> random.u32(..5);
        let mut offsets = Vec::from_iter((0..len / 16).map(|_| random.u32(..=crowded)));
        offsets.extend([0, len as u32]);
        offsets.sort_unstable();
        Self { items, keys, flags, order, offsets }
    }

    fn segments(&self) -> impl Iterator<Item = &[u32]> {
        self.offsets.windows(2).map(|ends| &self.items[ends[0] as usize..ends[1] as usize])
    }

    /// Each run's key and items.
    fn runs(&self) -> impl Iterator<Item = (u32, &[u32])> {
        let mut end = 0;
        self.keys.chunk_by(u32::eq).map(move |run| {
            end += run.len();
            (run[0], &self.items[end - run.len()..end])
        })
    }
}

impl Inputs {
    fn segments(&self) -> Segments<'_> {
        Segments::offsets(&self.offsets)
    }
}

/// One family's inputs on the device, and what it must make of them.
pub struct Case {
    family: &'static Family,
    inputs: Inputs,
    /// Blanks that misalign the outputs, the two arrays, and guards.
    expected: Buffer<u32>,
    total: u64,
}

impl Case {
    /// Random inputs of `len` items, which is at least 2.
    pub fn new(stream: &Stream, family: &'static Family, seed: u64, len: usize) -> Result<Self> {
        let mut case = Self::blank(stream, family, len)?;
        case.refill(stream, seed).map(|()| case)
    }

    /// Room for inputs of `len` items, for a call that is never run.
    pub fn blank(stream: &Stream, family: &'static Family, len: usize) -> Result<Self> {
        let inputs = Inputs {
            items: stream.allocate(len)?,
            keys: stream.allocate(len)?,
            flags: stream.allocate(len)?,
            order: stream.allocate(len)?,
            offsets: stream.allocate(len / 16 + 2)?,
        };
        let expected = stream.allocate(Self::start(len) + 2 * len + GUARDS)?;
        Ok(Self { family, inputs, expected, total: 0 })
    }

    /// Other inputs, in the same buffers.
    pub fn refill(&mut self, stream: &Stream, seed: u64) -> Result<()> {
        let (len, start) = (self.len(), Self::start(self.len()));
        let (data, inputs) = (Data::random(seed, len), &mut self.inputs);
        stream.copy_from_host(&data.items, &mut inputs.items)?;
        stream.copy_from_host(&data.keys, &mut inputs.keys)?;
        stream.copy_from_host(&data.flags, &mut inputs.flags)?;
        stream.copy_from_host(&data.order, &mut inputs.order)?;
        stream.copy_from_host(&data.offsets, &mut inputs.offsets)?;

        let Expected(first, second, total) = (self.family.expected)(&data);
        let mut words = vec![Verify::BLANK; self.expected.len()];
        words[start..][..first.len()].copy_from_slice(&first);
        words[start + len..][..second.len()].copy_from_slice(&second);
        self.total = total.unwrap_or(Verify::BLANK.into());
        stream.copy_from_host(&words, &mut self.expected)
    }

    fn len(&self) -> usize {
        self.inputs.items.len()
    }

    /// Where the outputs start: half of them aligned, since those take the wide stores.
    fn start(len: usize) -> usize {
        (len % 7).saturating_sub(3)
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} items", self.family.name, self.len())
    }
}

/// A length below `2^bits`, from any of the `octaves` doublings before that.
pub fn mixed_length(random: &mut Rng, bits: u32, octaves: u32) -> usize {
    let least = 1 << random.u32(bits - octaves..bits);
    random.usize(least..2 * least)
}

fn sum(items: &[u32]) -> u32 {
    items.iter().fold(0, |sum, &item| sum.wrapping_add(item))
}

/// The expectation of a call that writes only the first array.
fn only(first: impl Iterator<Item = u32>) -> Expected {
    Expected(first.collect(), Vec::new(), None)
}
