//! The kinds of atomic instruction, which both implementations have.

/// What an atomic instruction does with its operand.
#[derive(Clone, Copy)]
pub enum Update {
    Swap,
    And,
    Or,
    Xor,
    Min,
    Max,
}
