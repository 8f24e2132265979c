//! Words and numbers on the lines of a text. Each number has a fast path for its usual spelling,
//! and a cold one for the other spellings and for saying what is wrong.

use crate::error::{Fault, Outcome, fault, quote};

/// What an entry's number is called, whose kind the banner states.
pub(super) const VALUE: &str = "value";
pub(super) const MANTISSA_MASK: u64 = (1 << 52) - 1;

/// What ends a line beside LF, which is whatever ends the banner.
///
/// Where that is LF, a CR still ends a whole entry. Within an entry it is a blank, since that is
/// what pasting columns of CRLF text together leaves.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum LineEnd {
    Feed = b'\n',
    Return = b'\r',
}

impl LineEnd {
    pub fn of(text: &[u8]) -> Self {
        let mut ends = (text.iter().skip_while(|&&byte| byte != b'%'))
            .skip_while(|byte| !b"\r\n".contains(byte))
            .peekable();
        let is_return = ends.peek() == Some(&&b'\r');
        let is_lone = ends.find(|&&byte| !is_blank(byte)) != Some(&b'\n');
        if is_return && is_lone { Self::Return } else { Self::Feed }
    }

    #[inline(always)]
    pub fn ends_line(self, byte: u8) -> bool {
        byte == b'\n' || byte == self as u8
    }
}

pub(super) struct Scanner<'a> {
    rest: &'a [u8],
    line_end: LineEnd,
}

/// White space within a line. DOS editors end a file with 0x1a.
#[inline(always)]
fn is_blank(byte: u8) -> bool {
    byte <= b' ' && matches!(byte, b' ' | b'\t' | b'\r' | 0x0b | 0x0c | 0x1a)
}

#[inline(always)]
fn ends_word(byte: u8) -> bool {
    byte == b'\n' || is_blank(byte)
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8], line_end: LineEnd) -> Self {
        Self { rest: text, line_end }
    }

    #[inline(always)]
    pub fn is_done(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline(always)]
    fn skip_blanks(&mut self) {
        self.skip_blanks_before(self.line_end);
    }

    #[inline(always)]
    fn skip_blanks_before(&mut self, end: LineEnd) {
        while let [byte, rest @ ..] = self.rest
            && is_blank(*byte)
            && *byte != end as u8
        {
            self.rest = rest;
        }
    }

    /// Whether the line holds nothing more than a comment.
    #[inline(always)]
    pub fn at_line_end(&mut self) -> bool {
        self.skip_blanks();
        self.at_entry_end()
    }

    /// As [`at_line_end`](Self::at_line_end), after a whole entry.
    #[inline(always)]
    pub fn at_entry_end(&mut self) -> bool {
        self.skip_blanks_before(LineEnd::Return);
        matches!(self.rest.first(), None | Some(b'\n' | b'\r' | b'%'))
    }

    /// Moves to the next line from the end of one, or from a comment.
    #[inline(always)]
    pub fn next_line(&mut self) {
        self.rest = match self.rest {
            [b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] => rest,
            other => after_unusual_end(other, self.line_end),
        };
    }

    /// The line's next word; empty if there is none.
    #[inline(always)]
    pub fn word(&mut self) -> &'a [u8] {
        self.skip_blanks();
        let len = self.rest.iter().position(|&byte| ends_word(byte)).unwrap_or(self.rest.len());
        let word;
        (word, self.rest) = self.rest.split_at(len);
        word
    }

    /// Takes the next word, and gives it back unless it is a number that equals one.
    pub fn one(&mut self) -> Result<(), &'a [u8]> {
        let word = self.word();
        if word == b"1" || unusual_real(word) == Some(1.0) { Ok(()) } else { Err(word) }
    }

    /// Moves past `len` bytes if they are a whole word.
    #[inline(always)]
    fn accept(&mut self, len: usize) -> bool {
        let whole = len > 0 && self.rest.get(len).is_none_or(|&byte| ends_word(byte));
        if whole {
            self.rest = &self.rest[len..];
        }
        whole
    }

    /// A whole number. `what` names it in an error.
    #[inline(always)]
    pub fn integer(&mut self, what: &str) -> Outcome<i128> {
        const DIGITS_THAT_FIT: usize = 19;
        self.skip_blanks();
        let sign = usize::from(self.rest.first() == Some(&b'-'));
        let (value, digits) = leading_digits(&self.rest[sign..]);
        if (1..=DIGITS_THAT_FIT).contains(&digits) && self.accept(sign + digits) {
            return Ok(if sign == 1 { -i128::from(value) } else { value.into() });
        }
        unusual_integer(self.word(), what)
    }

    #[inline(always)]
    pub fn real(&mut self, what: &str) -> Outcome<f64> {
        self.skip_blanks();
        match fast_float2::parse_partial::<f64, _>(self.rest) {
            Ok((value, len)) if !value.is_nan() && self.accept(len) => Ok(value),
            _ => {
                let word = self.word();
                unusual_real(word).ok_or_else(|| not_a_number(word, what, "a number"))
            }
        }
    }
}

fn after_unusual_end(text: &[u8], line_end: LineEnd) -> &[u8] {
    let line_end = if text.starts_with(b"\r") { LineEnd::Return } else { line_end };
    match &text[text.iter().position(|&byte| line_end.ends_line(byte)).unwrap_or(text.len())..] {
        // Text that was turned into CRLF twice has two CRs.
        [b'\r', b'\r', b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] | [_, rest @ ..] => rest,
        [] => &[],
    }
}

/// The value, modulo 2^64, and the count of the digits that `text` starts with.
#[inline(always)]
fn leading_digits(text: &[u8]) -> (u64, usize) {
    const EACH_BYTE: u64 = u64::MAX / 255;
    let (mut value, mut count) = (0, 0);
    // Up to eight at once, so that no branch depends on a short number's length.
    if let Some(&bytes) = text.first_chunk() {
        let digits = u64::from_le_bytes(bytes) ^ (EACH_BYTE * u64::from(b'0'));
        let above_nine =
            (digits | digits.wrapping_add(EACH_BYTE * (0x80 - 10))) & (EACH_BYTE * 0x80);
        count = above_nine.trailing_zeros() as usize / 8;
        let ones = digits.unbounded_shl(64 - 8 * count as u32);
        let twos = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
        value = (fours * 10_000 + (fours >> 32)) & 0xffff_ffff;
        if count < 8 {
            return (value, count);
        }
    }
    while let Some(digit @ b'0'..=b'9') = text.get(count) {
        value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
        count += 1;
    }
    (value, count)
}

/// Also takes `+3`, and `3.0` or `3e0` from tools that print every column as a float.
#[cold]
fn unusual_integer(word: &[u8], what: &str) -> Outcome<i128> {
    const EXACT_IN_F64: f64 = (1u64 << 53) as f64;
    if let Some(value) = str::from_utf8(word).ok().and_then(|word| word.parse().ok()) {
        return Ok(value);
    }
    match unusual_real(word) {
        Some(value) if value.abs() < EXACT_IN_F64 && value.fract() == 0.0 => Ok(value as i128),
        Some(value) => {
            let is_large = value.is_finite() && value.abs() >= EXACT_IN_F64;
            let flaw = if is_large { "too large to be exact" } else { "not an integer" };
            let remedy = if what == VALUE { ": the banner should say `real`" } else { "" };
            Err(fault!(Malformed, "the {what} {} is {flaw}{remedy}", quote(word)))
        }
        None => Err(not_a_number(word, what, "an integer")),
    }
}

/// Also takes Fortran's `1.0D+00` and `0.1+100`, and C's `nan(0x1)`.
#[cold]
fn unusual_real(word: &[u8]) -> Option<f64> {
    const LONGEST_SPELLING: usize = 1024;
    let word = str::from_utf8(word).ok().filter(|word| word.len() <= LONGEST_SPELLING)?;
    let mut word = word.to_ascii_lowercase();
    if let Some(rest) = word.strip_prefix(['+', '-']).unwrap_or(&word).strip_prefix("nan") {
        let payload =
            if rest.is_empty() { "" } else { rest.strip_prefix('(')?.strip_suffix(')')? };
        let mantissa = payload.strip_prefix("0x").and_then(|hex| u64::from_str_radix(hex, 16).ok());
        let mantissa = mantissa.filter(|bits| (1..=MANTISSA_MASK).contains(bits));
        let sign = u64::from(word.starts_with('-')) << 63;
        return Some(f64::from_bits(sign | f64::INFINITY.to_bits() | mantissa.unwrap_or(1 << 51)));
    }
    if let [.., b'0'..=b'9', b'+' | b'-', _, _, _] = word.as_bytes()
        && word.contains('.')
    {
        word.insert(word.len() - 4, 'e');
    }
    word.replace(['d', 'q'], "e").parse().ok()
}

#[cold]
fn not_a_number(word: &[u8], what: &str, expected: &str) -> Fault {
    if word.is_empty() || word[0] == b'%' {
        return fault!(Malformed, "the {what} is missing");
    }
    let text = String::from_utf8_lossy(&word[..word.len().min(1024)]);
    let with_point = text.replacen(',', ".", 1);
    let hint = if text.contains(',')
        && !text.ends_with(',')
        && unusual_real(with_point.as_bytes()).is_some()
    {
        ": it has a decimal comma or a thousands separator; write numbers as in 1234.5".to_owned()
    } else if text.contains([',', ';']) {
        ": separate numbers with spaces, and write them as in 1234.5".to_owned()
    } else if let Some(other) = text.chars().find(|c| !c.is_ascii()) {
        format!(": it has the character U+{:04X}, which is not ASCII", u32::from(other))
    } else {
        String::new()
    };
    fault!(Malformed, "the {what} {} is not {expected}{hint}", quote(word))
}
