//! The expression that this thread is recording.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use super::node::{Id, Node, Op};
use crate::Error;
use crate::memory::{Allocation, Captured};

/// The most operations in a chain, its loads and checks included. The driver's time grows with them.
pub const MAX_OPERATIONS: usize = 2048;
/// The most arrays and uses of plain numbers in a chain: each is a parameter of the kernel, which has 4 KiB.
pub const MAX_CAPTURES: usize = 256;

/// What has been recorded.
#[derive(Default)]
pub struct Trace {
    pub nodes: Vec<Node>,
    pub parameters: Vec<u64>,
    /// The scalars that closures captured, each with the parameter that awaits its address.
    pub scalars: Vec<(Captured, usize)>,
    /// The first misuse. Operators cannot return one, so recording goes on.
    pub error: Option<Error>,
    /// The most nodes to keep: none while nothing is being recorded.
    room: usize,
}

thread_local! {
    static TRACE: RefCell<Trace> = RefCell::default();
    /// Names the run of a closure that is going on, and the last one that began.
    static SCOPE: Cell<(u64, u64)> = const { Cell::new((0, 0)) };
}

/// Runs `work`, and returns what it recorded, up to `room` nodes. It may itself record.
pub fn record<R>(room: usize, work: impl FnOnce() -> R) -> (R, Trace) {
    struct Outer(Trace);

    impl Drop for Outer {
        fn drop(&mut self) {
            TRACE.with_borrow_mut(|trace| std::mem::swap(trace, &mut self.0));
        }
    }

    let (nodes, parameters) = (Vec::with_capacity(24), Vec::with_capacity(16));
    let _outer = Outer(TRACE.replace(Trace { nodes, parameters, room, ..Trace::default() }));
    (in_closure(work), TRACE.take())
}

/// Runs `closure` in a scope of its own, whose values no other accepts.
pub fn in_closure<R>(closure: impl FnOnce() -> R) -> R {
    struct Outer(u64);

    impl Drop for Outer {
        fn drop(&mut self) {
            SCOPE.set((self.0, SCOPE.get().1));
        }
    }

    let (outer, last) = SCOPE.get();
    SCOPE.set((last + 1, last + 1));
    let _outer = Outer(outer);
    closure()
}

/// The scope that values are now made in.
pub fn scope() -> u64 {
    SCOPE.get().0
}

/// Notes that a value of another scope was used.
pub fn escaped() {
    let reason = "uses a symbolic value from outside itself: a value is valid only in the run of the \
                  closure that made it, so pass it on as a result, or capture a plain number";
    TRACE.with_borrow_mut(|trace| trace.fail(|| reason.to_owned()));
}

/// The first misuse so far, for steps that must not go on after one.
pub fn check() -> Result<(), Error> {
    TRACE.with_borrow(|trace| trace.error.clone().map_or(Ok(()), Err))
}

impl Trace {
    fn fail(&mut self, reason: impl FnOnce() -> String) {
        self.error.get_or_insert_with(|| Error::invalid("the closure", reason()));
    }

    fn too_large(&mut self, most: usize, things: &str) -> Id {
        self.fail(|| format!("takes its chain past {most} {things}: split the chain in two"));
        0
    }
}

pub(super) fn push(node: Node) -> Id {
    TRACE.with_borrow_mut(|trace| {
        if trace.nodes.len() >= trace.room {
            return trace.too_large(trace.room, "operations");
        }
        trace.nodes.push(node);
        trace.nodes.len() as Id - 1
    })
}

/// The number of a new parameter, which holds `bits` or else the address of `scalar`.
pub(super) fn push_parameter(bits: u64, scalar: Option<&Arc<Allocation>>) -> u32 {
    TRACE.with_borrow_mut(|trace| {
        let number = trace.parameters.len();
        if number >= MAX_CAPTURES.min(trace.room) {
            return trace.too_large(MAX_CAPTURES, "numbers and arrays");
        }
        trace.parameters.push(bits);
        trace.scalars.extend(scalar.map(|scalar| (Captured::new(scalar), number)));
        number as u32
    })
}

pub(super) fn is_constant(id: Id, bits: u64) -> bool {
    TRACE.with_borrow(|trace| {
        trace.nodes.get(id as usize).is_some_and(|node| node.op == Op::Constant(bits))
    })
}
