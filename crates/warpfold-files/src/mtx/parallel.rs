//! Parses a text on several threads, and joins the entries in the file's order.
//!
//! Each thread takes a spare block, fills it with the next whole lines, parses them, and hands the
//! block in. Whoever hands in the block that is due appends it, and those waiting behind it. The
//! blocks are few, which bounds the memory beside the result; the first fault in the file's order
//! wins, so neither the result nor the error depends on the threads.

use super::Header;
use super::entries::{Entries, Value, lines_before_entry};
use super::scanner::{LineEnd, Scanner};
use super::text::Text;
use crate::error::{Fault, Outcome, fault};
use crate::{Index, Place, memory};
use std::collections::BTreeMap;
use std::io::Read;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

/// Small enough that a block's text and entries stay in a core's cache.
pub(super) const BLOCK_BYTES: u64 = 1 << 18;
/// Lets the other threads run ahead while one is off its core.
const BLOCKS_PER_THREAD: usize = 8;

struct Block<I, V> {
    text: Vec<u8>,
    entries: Entries<I, V>,
    /// The lines before `fault`, or all of them.
    lines: u64,
    fault: Option<Fault>,
}

struct Source {
    /// `None` once it has ended or failed.
    text: Option<Text>,
    next_block: u64,
}

struct Sink<I, V> {
    spare: Vec<Block<I, V>>,
    waiting: BTreeMap<u64, Block<I, V>>,
    due_block: u64,
    last_line: u64,
    result: Outcome<Entries<I, V>>,
}

struct Pipeline<'a, I, V> {
    header: &'a Header,
    line_end: LineEnd,
    source: Mutex<Source>,
    sink: Mutex<Sink<I, V>>,
    block_spared: Condvar,
}

/// Reads every entry after the size line, whose number is `size_line`.
pub(super) fn read_entries<I: Index, V: Value>(
    text: Text,
    header: &Header,
    size_line: u64,
    threads: usize,
) -> Outcome<Entries<I, V>> {
    let block = |_| Block { text: Vec::new(), entries: Entries::new(), lines: 0, fault: None };
    let pipeline = Pipeline {
        header,
        line_end: text.line_end,
        source: Mutex::new(Source { text: Some(text), next_block: 0 }),
        sink: Mutex::new(Sink {
            spare: (0..threads * BLOCKS_PER_THREAD).map(block).collect(),
            waiting: BTreeMap::new(),
            due_block: 0,
            last_line: size_line,
            result: Ok(Entries::new()),
        }),
        block_spared: Condvar::new(),
    };
    thread::scope(|scope| {
        for _ in 1..threads {
            // A thread that cannot start only costs time: this one works too.
            let _ = thread::Builder::new().spawn_scoped(scope, || pipeline.work());
        }
        pipeline.work();
    });
    let entries = pipeline.sink.into_inner().unwrap_or_else(PoisonError::into_inner).result?;
    let (claimed, found) = (header.stored_entries, entries.len());
    if found < claimed {
        let fault =
            fault!(Truncated, "the size line claims {claimed} entries, but the file has {found}");
        return Err(fault.at(Place::Line(size_line)));
    }
    Ok(entries)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<I: Index, V: Value> Pipeline<'_, I, V> {
    fn work(&self) {
        while let Some(mut block) = self.spare_block() {
            let Some((number, filled)) = lock(&self.source).fill(&mut block.text) else { return };
            let parsed;
            (block.lines, parsed) =
                block.entries.parse(Scanner::new(&block.text, self.line_end), self.header);
            block.fault = parsed.and(filled).err();
            lock(&self.sink).hand_in(number, block, self.header, self.line_end);
            self.block_spared.notify_all();
        }
    }

    /// `None` after a fault.
    fn spare_block(&self) -> Option<Block<I, V>> {
        let none_yet = |sink: &mut Sink<I, V>| sink.spare.is_empty() && sink.result.is_ok();
        let sink = self.block_spared.wait_while(lock(&self.sink), none_yet);
        let mut sink = sink.unwrap_or_else(PoisonError::into_inner);
        if sink.result.is_ok() { sink.spare.pop() } else { None }
    }
}

impl Source {
    /// Fills `buffer` with whole lines, and gives the block's number. `None` at the end.
    fn fill(&mut self, buffer: &mut Vec<u8>) -> Option<(u64, Outcome<()>)> {
        let text = self.text.as_mut()?;
        buffer.clear();
        let filled = read_lines(text, buffer);
        if filled.is_err() {
            // The part of a line would hide the real fault behind one of syntax.
            let end = buffer.iter().rposition(|&byte| text.line_end.ends_line(byte));
            buffer.truncate(end.map_or(0, |end| end + 1));
        }
        if filled.is_err() || (buffer.len() as u64) < BLOCK_BYTES {
            self.text = None;
        }
        self.next_block += 1;
        Some((self.next_block - 1, filled))
    }
}

fn read_lines(text: &mut Text, buffer: &mut Vec<u8>) -> Outcome<()> {
    const ROOM_FOR_LAST_LINE: u64 = 1024;
    memory::reserve(buffer, BLOCK_BYTES + ROOM_FOR_LAST_LINE)?;
    text.bytes.by_ref().take(BLOCK_BYTES).read_to_end(buffer)?;
    text.finish_line(buffer)
}

impl<I: Index, V: Value> Sink<I, V> {
    fn hand_in(&mut self, number: u64, block: Block<I, V>, header: &Header, line_end: LineEnd) {
        let claimed = header.stored_entries;
        self.waiting.insert(number, block);
        while let Ok(entries) = &mut self.result
            && let Some(mut block) = self.waiting.remove(&self.due_block)
        {
            if entries.signs.and(block.entries.signs).clash() {
                // Only with the earlier blocks' signs does the parser stop at the right line.
                block.entries = Entries { signs: entries.signs, ..Entries::new() };
                let parsed;
                (block.lines, parsed) =
                    block.entries.parse(Scanner::new(&block.text, line_end), header);
                block.fault = parsed.err();
            }
            let line = |lines_before| Place::Line(self.last_line + lines_before + 1);
            let room = claimed - entries.len();
            if block.entries.len() > room {
                let fault =
                    fault!(Malformed, "more entries than the {claimed} that the size line claims");
                self.result = Err(fault.at(line(lines_before_entry(&block.text, line_end, room))));
            } else if let Some(fault) = block.fault.take() {
                self.result = Err(fault.at(line(block.lines)));
            } else if let Err(fault) = entries.append(&mut block.entries, claimed) {
                self.result = Err(fault.at(line(0)));
            }
            self.due_block += 1;
            self.last_line += block.lines;
            self.spare.push(block);
        }
    }
}
