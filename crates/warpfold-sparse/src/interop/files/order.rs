//! The entries of a sparse file, put in order. The memory follows their number, not the shape.

use warpfold::{DeviceRadixSort, Result, SortOptions, Streaming};

use crate::host_memory::reserve;
use crate::interop::host::collect;

/// What a sort takes on the device: for each entry a key, and two copies of a key and a position.
const SORT_BYTES: u64 = 48;
/// More than the rest of a sort's scratch.
const FIXED_BYTES: u64 = 1 << 20;

/// The line of each entry.
pub(super) fn entry_lines(offsets: impl Iterator<Item = u64> + Clone) -> impl Iterator<Item = u64> {
    let runs = offsets.clone().zip(offsets.skip(1));
    (0..).zip(runs).flat_map(|(line, (start, end))| (start..end).map(move |_| line))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    /// The line, and the index in it.
    place: (u64, u64),
    /// Where its value is in the file.
    position: usize,
}

/// Entries by line, then by index, then in the file's order.
pub(super) struct Ordered(Vec<Entry>);

impl Ordered {
    /// Sorts the `len` places of a matrix of `shape`: on the device if it has room, else on the host.
    pub fn new(
        streaming: &Streaming,
        shape: (usize, usize),
        (places, len): (&mut dyn Iterator<Item = (u64, u64)>, usize),
    ) -> Result<Self> {
        let mut entries = Vec::new();
        reserve("entries", &mut entries, len)?;
        entries.extend((0..).zip(places).map(|(position, place)| Entry { place, position }));
        let [line_bits, index_bits] =
            [shape.0, shape.1].map(|side| usize::BITS - side.leading_zeros());
        let has_room = streaming.piece_bytes(FIXED_BYTES + SORT_BYTES * len as u64, 1).is_ok();
        if has_room && len > 1 && line_bits + index_bits <= u64::BITS {
            sort_on_device(streaming, &mut entries, (line_bits, index_bits))?;
        } else {
            entries.sort_unstable();
        }
        Ok(Self(entries))
    }

    fn runs(&self) -> impl Iterator<Item = &[Entry]> {
        self.0.chunk_by(|left, right| left.place == right.place)
    }

    /// Each place that has an entry, once.
    pub fn places(&self) -> impl Iterator<Item = (u64, u64)> {
        self.runs().map(|run| run[0].place)
    }

    /// Each place with the sum of its entries, whose values `value` gives by their position.
    pub fn sums<T>(
        &self,
        value: impl Fn(usize) -> T,
        plus: fn(T, T) -> T,
    ) -> impl Iterator<Item = (u64, u64, T)> {
        self.runs().map(move |run| {
            let Entry { place: (line, index), position } = run[0];
            let later = run[1..].iter().map(|entry| value(entry.position));
            (line, index, later.fold(value(position), plus))
        })
    }
}

fn sort_on_device(
    streaming: &Streaming,
    entries: &mut [Entry],
    (line_bits, index_bits): (u32, u32),
) -> Result<()> {
    let stream = streaming.stream();
    let key = |&Entry { place: (line, index), .. }: &Entry| Ok(line << index_bits | index);
    let keys = stream.upload(&collect("entries", entries.iter().map(key))?)?;
    let (mut sorted, mut positions) = (stream.allocate(keys.len())?, stream.allocate(keys.len())?);
    let options = SortOptions::ascending().bits(0..line_bits + index_bits);
    DeviceRadixSort::keys_and_indices::<u64, u64>(
        stream,
        &keys,
        &mut sorted,
        &mut positions,
        options,
    )?;
    for (entry, key) in entries.iter_mut().zip(stream.download(&sorted)?) {
        entry.place = (key >> index_bits, key & ((1 << index_bits) - 1));
    }
    for (entry, position) in entries.iter_mut().zip(stream.download(&positions)?) {
        entry.position = position as usize;
    }
    stream.release_scratch();
    Ok(())
}
