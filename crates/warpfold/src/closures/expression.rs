//! What a chain was compiled to, for people to read.

use std::fmt;
use std::sync::Arc;

use crate::runtime::Filled;
use crate::{Result, Stream, Tier};

/// A compiled chain. It prints as a line for each step, and equals another if one compilation
/// served both.
#[derive(Clone)]
pub struct Expression(Filled);

impl Stream {
    /// The chain that this stream launched last.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// stream.upload(&[1.0_f32])?.items().map(|x| x * 2.0).collect(&stream)?;
    /// let doubling = stream.last_expression().expect("a chain was launched");
    /// assert_eq!(doubling.to_string(), "t3: f32 = input[0]\nt5: f32 = captured[1]\nt6: f32 = mul(t3, t5)\nwrite t6\n");
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn last_expression(&self) -> Option<Expression> {
        self.last_filled().map(Expression)
    }
}

impl Expression {
    /// The module that a card of `tier` is given.
    pub fn ptx(&self, tier: Tier) -> Result<String> {
        self.0.ptx(tier)
    }
}

impl PartialEq for Expression {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0.filling, &other.0.filling) && self.0.name == other.0.name
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.filling.fmt(f)
    }
}

impl fmt::Debug for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Expression(in {}):\n{self}", self.0.name)
    }
}
