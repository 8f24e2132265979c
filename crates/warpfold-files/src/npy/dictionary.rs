//! The Python dictionary at the start of a `.npy` file, read and written.

use crate::Order;
use crate::error::{Fault, Outcome, fault, quote};
use crate::format::{self, NPY_MAGIC as MAGIC};
use std::io::Read;

/// NumPy's own limit.
const MAX_RANK: usize = 64;
const MAX_TEXT_BYTES: u32 = 1 << 16;
const DATA_ALIGNMENT: usize = 64;

pub(crate) struct Dictionary {
    /// NumPy's type string, such as `<f8`.
    pub descr: String,
    pub order: Order,
    pub shape: Vec<u64>,
}

impl Dictionary {
    /// Reads all that comes before the items, and gives its length in bytes too.
    pub fn read(source: &mut dyn Read) -> Outcome<(Self, u64)> {
        let mut start = Vec::new();
        source.take(8).read_to_end(&mut start)?;
        let size_bytes = match start.strip_prefix(MAGIC) {
            Some([1, 0]) => 2,
            Some([2 | 3, 0]) => 4,
            Some([major, minor]) => {
                return Err(fault!(Unsupported, "unknown .npy version {major}.{minor}"));
            }
            _ if start.is_empty() => return Err(fault!(Truncated, "the file is empty")),
            Some(_) => return Err(fault!(Truncated, "the file is cut short")),
            None => {
                return Err(match format::recognise(&start) {
                    Some(what) => fault!(Unsupported, "not a .npy file: it is {what}"),
                    None => fault!(Malformed, "not a .npy file: it starts with {}", quote(&start)),
                });
            }
        };
        let mut size = [0; 4];
        source.read_exact(&mut size[..size_bytes])?;
        let size = u32::from_le_bytes(size);
        if size > MAX_TEXT_BYTES {
            return Err(fault!(
                Unsupported,
                "{size} bytes long, above the limit of {MAX_TEXT_BYTES}"
            ));
        }
        let mut text = Vec::new();
        if source.take(size.into()).read_to_end(&mut text)? < size as usize {
            return Err(fault!(Truncated, "the file is cut short"));
        }
        Ok((Literal(&text).dictionary()?, (start.len() + size_bytes + text.len()) as u64))
    }

    /// All that comes before the items, in version 1.0.
    pub fn to_bytes(&self) -> Outcome<Vec<u8>> {
        let Self { descr, order, shape } = self;
        if shape.len() > MAX_RANK {
            return Err(fault!(
                InvalidInput,
                "{} dimensions, above NumPy's {MAX_RANK}",
                shape.len()
            ));
        }
        let fortran = if *order == Order::ColumnMajor { "True" } else { "False" };
        let shape: String = shape.iter().map(|len| format!("{len},")).collect();
        let text =
            format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': ({shape})}}");
        let before_text = MAGIC.len() + 4;
        let size = (before_text + text.len() + 1).next_multiple_of(DATA_ALIGNMENT) - before_text;
        let text = format!("{text:0$}\n", size - 1);
        Ok([MAGIC, &[1, 0], &(size as u16).to_le_bytes(), text.as_bytes()].concat())
    }
}

/// The unread part of a Python literal. Nothing nests, so nothing recurses.
struct Literal<'a>(&'a [u8]);

impl<'a> Literal<'a> {
    fn dictionary(mut self) -> Outcome<Dictionary> {
        let (mut descr, mut order, mut shape) = (None, None, None);
        self.sequence("{", "}", |this| {
            let key = this.string()?;
            this.expect(":")?;
            match key {
                b"descr" if this.eat("[") => {
                    return Err(fault!(Unsupported, "the items are records, not numbers"));
                }
                b"descr" => descr = Some(String::from_utf8_lossy(this.string()?).into_owned()),
                b"fortran_order" => order = Some(this.order()?),
                b"shape" => shape = Some(this.shape()?),
                _ => return Err(fault!(Malformed, "unknown key {}", quote(key))),
            }
            Ok(())
        })?;
        if !self.0.trim_ascii().is_empty() {
            return Err(self.expected("nothing after the dictionary"));
        }
        let missing = |key| fault!(Malformed, "the key `{key}` is missing");
        Ok(Dictionary {
            descr: descr.ok_or_else(|| missing("descr"))?,
            order: order.ok_or_else(|| missing("fortran_order"))?,
            shape: shape.ok_or_else(|| missing("shape"))?,
        })
    }

    fn sequence(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Outcome<()>,
    ) -> Outcome<()> {
        self.expect(open)?;
        while !self.eat(close) {
            item(self)?;
            if !self.eat(",") {
                return self.expect(close);
            }
        }
        Ok(())
    }

    fn order(&mut self) -> Outcome<Order> {
        if self.eat("True") {
            Ok(Order::ColumnMajor)
        } else if self.eat("False") {
            Ok(Order::RowMajor)
        } else {
            Err(self.expected("True or False"))
        }
    }

    fn shape(&mut self) -> Outcome<Vec<u64>> {
        let mut shape = Vec::new();
        self.sequence("(", ")", |this| {
            if shape.len() == MAX_RANK {
                return Err(fault!(Unsupported, "more than {MAX_RANK} dimensions"));
            }
            let (digits, rest) =
                this.0.split_at(this.0.iter().take_while(|byte| byte.is_ascii_digit()).count());
            let len = String::from_utf8_lossy(digits).parse();
            shape.push(len.map_err(|_| this.expected("a length from 0 to 2^64 - 1"))?);
            // Python 2 marked its long integers.
            this.0 = rest.strip_prefix(b"L").unwrap_or(rest);
            Ok(())
        })?;
        Ok(shape)
    }

    fn string(&mut self) -> Outcome<&'a [u8]> {
        if let [mark @ (b'\'' | b'"'), rest @ ..] = self.0.trim_ascii_start()
            && let Some(end) = rest.iter().position(|byte| byte == mark)
        {
            self.0 = &rest[end + 1..];
            return Ok(&rest[..end]);
        }
        Err(self.expected("a string"))
    }

    /// Skips white space, then `token` if it is next.
    fn eat(&mut self, token: &str) -> bool {
        self.0 = self.0.trim_ascii_start();
        self.0.strip_prefix(token.as_bytes()).inspect(|rest| self.0 = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Outcome<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn expected(&self, what: &str) -> Fault {
        fault!(Malformed, "expected {what}, found {}", quote(self.0.trim_ascii()))
    }
}
