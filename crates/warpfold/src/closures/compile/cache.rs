//! The shapes that were compiled last.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::compiled::Compiled;
use super::shape::Shape;

/// How many compiled chains a process keeps, besides those in graphs. The least recently used goes.
pub const MAX_CACHED: usize = 256;

#[derive(Default)]
struct Cache {
    /// Each with the time of its last use.
    entries: FxHashMap<Shape, (Arc<Compiled>, u64)>,
    time: u64,
}

pub fn compile(shape: Shape) -> Arc<Compiled> {
    static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);
    let Cache { entries, time } = &mut *CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    *time += 1;
    if let Some((compiled, used)) = entries.get_mut(&shape) {
        *used = *time;
        return compiled.clone();
    }
    if entries.len() == MAX_CACHED {
        let oldest = entries.values().map(|&(_, used)| used).min();
        entries.retain(|_, (_, used)| Some(*used) != oldest);
    }
    let compiled = Arc::new(Compiled::new(shape.clone()));
    entries.insert(shape, (compiled.clone(), *time));
    compiled
}
