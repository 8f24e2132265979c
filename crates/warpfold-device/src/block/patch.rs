//! Copies by a whole block of evenly spaced pieces of an array.

use core::mem::MaybeUninit;

use crate::simt::{Block, Global, Shared, has_async_copy, keep_rolled, unroll};

/// Bytes that are moved without being looked at.
type Word<const BYTES: usize> = MaybeUninit<[u8; BYTES]>;

/// Where something is staged, and where it is in its array.
type Places<T> = (Shared<T>, Global<T>);

/// Evenly spaced pieces of an array, and their place in shared memory, all counted in items.
#[derive(Clone, Copy, Debug)]
pub struct Patch {
    /// The index of the first item.
    pub first: u64,
    /// Its position in shared memory.
    pub position: u32,
    /// How many pieces there are.
    pub pieces: u32,
    /// The items of each.
    pub piece_len: u32,
    /// From one piece to the next in the array.
    pub stride: u64,
    /// From one piece to the next in shared memory.
    pub pitch: u32,
}

impl Patch {
    /// Starts copying the patch of `array` to `staged`. It is there after [`wait`](Self::wait).
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn fetch(&self, block: &Block, staged: Shared<u8>, array: Global<u8>, item_bytes: u32) {
        self.fetch_with::<false>(block, (staged, array), item_bytes);
    }

    /// `EVEN_LOOP` adds a shorter loop for steps that are all the same. It helps a kernel that is bound by its
    /// instructions, but `ptxas` may then take twice the registers.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(crate) fn fetch_with<const EVEN_LOOP: bool>(
        &self,
        block: &Block,
        (staged, array): Places<u8>,
        item_bytes: u32,
    ) {
        let (body, edge) = self.bytes(staged, array, item_bytes).trim(block);
        match body.alignment() {
            16 => body.fetch::<16, 4, EVEN_LOOP>(block),
            4.. => body.fetch::<4, 4, false>(block),
            2 => body.fetch::<2, 8, false>(block),
            _ => body.fetch::<1, 8, false>(block),
        }
        if let Some((staged, array)) = edge {
            staged.store(0, array.load(0));
        }
    }

    /// Waits until the block can read all that its threads have fetched or stored.
    #[inline(always)]
    pub fn wait(block: &Block) {
        Shared::finish_copies();
        block.sync();
    }

    /// Hints that the patch will soon be fetched. Does nothing in the portable tier.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn prefetch(&self, block: &Block, array: Global<u8>, item_bytes: u32) {
        let mut piece = block.thread();
        while has_async_copy() && piece < self.pieces {
            keep_rolled();
            let first = self.first + u64::from(piece) * self.stride;
            let (from, bytes) =
                (array.skip(first * u64::from(item_bytes)), self.piece_len * item_bytes);
            let skipped = from.address().wrapping_neg() as u32 % 16;
            if bytes >= skipped + 16 {
                from.skip(skipped.into()).prefetch((bytes - skipped) & !15);
            }
            piece += block.threads();
        }
    }

    /// Waits until the block can [`flush`](Self::flush) all that its threads have stored.
    #[inline(always)]
    pub fn release(block: &Block) {
        Shared::release_to_copy_engine();
        block.sync();
    }

    /// Copies the patch from `staged` to `array`. Only later launches may read it there.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn flush(&self, block: &Block, array: Global<u8>, staged: Shared<u8>, item_bytes: u32) {
        let (body, edge) = self.bytes(staged, array, item_bytes).trim(block);
        if let Some((staged, array)) = edge {
            array.store(0, staged.load(0));
        }
        match body.alignment() {
            16 if has_async_copy() && body.pieces == 1 => {
                if block.thread() == 0 && body.piece_bytes > 0 {
                    body.staged.bulk_store(body.array, body.piece_bytes);
                }
            }
            16 => body.flush::<16>(block),
            4.. => body.flush::<4>(block),
            2 => body.flush::<2>(block),
            _ => body.flush::<1>(block),
        }
    }

    #[inline(always)]
    fn bytes(&self, staged: Shared<u8>, array: Global<u8>, item_bytes: u32) -> Bytes {
        let spaced = if self.pieces > 1 { item_bytes } else { 0 };
        Bytes {
            array: array.skip(self.first * u64::from(item_bytes)),
            staged: staged.skip(self.position * item_bytes),
            pieces: self.pieces,
            piece_bytes: self.piece_len * item_bytes,
            stride: self.stride * u64::from(spaced),
            pitch: self.pitch * spaced,
        }
    }
}

/// A [`Patch`] of one array, counted in bytes.
#[derive(Clone, Copy)]
struct Bytes {
    array: Global<u8>,
    staged: Shared<u8>,
    pieces: u32,
    piece_bytes: u32,
    stride: u64,
    pitch: u32,
}

impl Bytes {
    /// Cuts a single piece to whole 16 bytes of shared memory. Also gives the byte of those cut off,
    /// if any, that this thread is to copy.
    #[inline(always)]
    fn trim(self, block: &Block) -> (Self, Option<Places<u8>>) {
        let edges = if self.pieces == 1 { 15 } else { 0 };
        let head = self.piece_bytes.min(self.staged.address().wrapping_neg() & edges);
        let piece_bytes = (self.piece_bytes - head) & !edges;
        let own = block.thread() + if block.thread() < head { 0 } else { piece_bytes };
        let (array, staged) = (self.array.skip(head.into()), self.staged.skip(head));
        (
            Self { array, staged, piece_bytes, ..self },
            (own < self.piece_bytes).then(|| (self.staged.skip(own), self.array.skip(own.into()))),
        )
    }

    /// The widest words, up to 16 bytes, that the pieces can be cut into.
    #[inline(always)]
    fn alignment(&self) -> u32 {
        let array = (self.array.address() | self.stride) as u32;
        let all = array | self.staged.address() | self.pitch | self.piece_bytes | 16;
        all & all.wrapping_neg()
    }

    /// Where copies are not asynchronous, a thread has `BATCH` loads in flight.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn fetch<const BYTES: usize, const BATCH: usize, const EVEN_LOOP: bool>(&self, block: &Block) {
        let mut words = Cursor::<BYTES>::new(self, block);
        if EVEN_LOOP && has_async_copy() && words.is_even() {
            while !words.is_done() {
                keep_rolled();
                let (staged, array) = words.take_evenly();
                staged.start_copy(array);
            }
        }
        while !words.is_done() {
            keep_rolled();
            if BYTES >= 4 && has_async_copy() {
                let (staged, array) = words.take();
                staged.start_copy(array);
                continue;
            }
            // Past the end the first word stands in, since a load with a condition may be waited for.
            let first = (words.places.0.cast(), words.places.1.cast());
            let batch: [_; BATCH] = unroll(|_| {
                let (is_real, taken) = (!words.is_done(), words.take());
                let (staged, array) = if is_real { taken } else { first };
                (staged, array.load_vector(0))
            });
            let _: [(); BATCH] = unroll(|nth| batch[nth].0.store(0, batch[nth].1));
        }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn flush<const BYTES: usize>(&self, block: &Block) {
        let mut words = Cursor::<BYTES>::new(self, block);
        while !words.is_done() {
            keep_rolled();
            let (staged, array) = words.take();
            array.store_vector(0, staged.load(0));
        }
    }
}

/// One thread's way through the words of all pieces, neighbours going to neighbouring threads.
struct Cursor<const BYTES: usize> {
    places: Places<u8>,
    /// The address in shared memory at which the pieces end.
    end: u32,
    /// In bytes, from the start of the piece.
    offset: u32,
    piece_bytes: u32,
    /// How far the offset and the two places move when every thread has taken a word.
    more_offset: u32,
    steps: (u32, u64),
    /// What lies between two pieces.
    gaps: (u32, u64),
}

impl<const BYTES: usize> Cursor<BYTES> {
    #[inline(always)]
    fn new(bytes: &Bytes, block: &Block) -> Self {
        let Bytes { array, staged, pieces, piece_bytes, stride, pitch } = *bytes;
        let (own, all) = (block.thread() * BYTES as u32, block.threads() * BYTES as u32);
        // A single piece goes on without end, as far as the steps know.
        let len = if pieces == 1 { u32::MAX } else { piece_bytes.max(1) };
        let moves = |bytes: u32| {
            let (pieces, offset) = (bytes / len, bytes % len);
            (offset, (pieces * pitch + offset, u64::from(pieces) * stride + u64::from(offset)))
        };
        let ((offset, first), (more_offset, steps)) = (moves(own), moves(all));
        let reach =
            if pieces == 0 || piece_bytes == 0 { 0 } else { (pieces - 1) * pitch + piece_bytes };
        Self {
            places: (staged.skip(first.0), array.skip(first.1)),
            end: staged.address() + reach,
            offset,
            piece_bytes: len,
            more_offset,
            steps,
            gaps: (pitch.wrapping_sub(len), stride.wrapping_sub(len.into())),
        }
    }

    #[inline(always)]
    fn is_done(&self) -> bool {
        self.places.0.address() >= self.end
    }

    /// Whether every step is the same.
    #[inline(always)]
    fn is_even(&self) -> bool {
        self.more_offset == 0 || self.piece_bytes == u32::MAX
    }

    #[inline(always)]
    fn take_evenly(&mut self) -> Places<Word<BYTES>> {
        let (staged, array) = self.places;
        self.places = (staged.skip(self.steps.0), array.skip(self.steps.1));
        (staged.cast(), array.cast())
    }

    #[inline(always)]
    fn take(&mut self) -> Places<Word<BYTES>> {
        let taken = self.take_evenly();
        self.offset += self.more_offset;
        if self.offset >= self.piece_bytes {
            self.offset -= self.piece_bytes;
            self.places = (self.places.0.skip(self.gaps.0), self.places.1.skip(self.gaps.1));
        }
        taken
    }
}
