//! What a worker tells its supervisor.

use std::fmt::Display;

/// The lines of a worker's output that are not criterion's.
#[derive(Clone, Copy, Debug)]
pub enum Message {
    /// The next row begins.
    Begin,
    /// The row is over.
    End,
    /// The row is over, and this is what went wrong.
    Failed,
    /// Text to show.
    Line,
    /// A line of the TSV file.
    Record,
}

impl Message {
    pub fn send(self, text: impl Display) {
        println!("\n@{self:?} {}", text.to_string().replace('\n', " "));
    }

    pub fn parse(line: &str) -> Option<(Self, &str)> {
        let (name, text) = line.strip_prefix('@')?.split_once(' ')?;
        let all = [Self::Begin, Self::End, Self::Failed, Self::Line, Self::Record];
        Some((all.into_iter().find(|message| format!("{message:?}") == name)?, text))
    }
}
