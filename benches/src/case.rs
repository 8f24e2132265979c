//! One operation on one set of buffers: checked against its peers, then timed.

use anyhow::{Context, Result};
use warpfold::{Buffer, Slice, Stream};

use crate::bench::{Bench, Work};
use crate::data::Item;
use crate::library::Function;
use crate::message::Message;
use crate::options::Mode;
use crate::output::Output;
use crate::row::Outcome;
use crate::{torch, tune};

/// Both sides write the same outputs, since a buffer's place in memory changes its speed.
pub struct Case<'a> {
    bench: &'a Bench<'a>,
    /// The compulsory traffic of one call.
    pub bytes: usize,
    outputs: Vec<Output>,
    peers: Vec<Peer>,
    /// What to ask PyTorch to time, if it is a peer.
    torch: Option<String>,
    /// How far a float may be from the peer's: this share of it, or of 1 if that is more.
    pub tolerance: f64,
    /// Whether the peers, PyTorch aside, only vouch for the result, and are not timed.
    pub reference_only: bool,
    /// Whether no peer gives the same result, so that the row checks it by other means.
    pub is_checked_by_row: bool,
}

struct Peer {
    function: Function,
    arguments: Vec<u64>,
    scratch: (u64, usize),
    is_checked: bool,
    _scratch: Buffer<u8>,
}

impl<'a> Case<'a> {
    /// A case whose compulsory traffic is `bytes`.
    pub fn new(bench: &'a Bench, bytes: usize) -> Self {
        let (outputs, peers) = Default::default();
        Self {
            bench,
            bytes,
            outputs,
            peers,
            torch: None,
            tolerance: 0.0,
            reference_only: false,
            is_checked_by_row: false,
        }
    }

    /// Names an output to check, and returns its address. It must outlive the case.
    pub fn output<'s, T: Item>(
        &mut self,
        name: &'static str,
        output: impl Into<Slice<'s, T>>,
    ) -> Result<u64> {
        let output = Output::new(self.bench, name, output.into())?;
        let address = output.address;
        self.outputs.push(output);
        Ok(address)
    }

    /// Adds the function `name` of `peers/<file>.cu` as a peer. The fastest of them counts.
    ///
    /// # Safety
    /// `arguments` are what that function takes, and their memory outlives the case.
    pub unsafe fn peer(&mut self, file: &str, name: &str, arguments: &[u64]) -> Result<()> {
        if self.bench.options.smoke || self.bench.options.mode == Mode::Once {
            return Ok(());
        }
        let function = self.bench.function(file, name)?;
        // SAFETY: the caller's promise.
        let bytes = unsafe { function.call_with((0, 0), arguments) }?.max(1);
        let buffer = self.bench.stream.allocate(bytes)?;
        let scratch = (self.bench.address(&buffer)?, bytes);
        self.peers.push(Peer {
            function,
            arguments: arguments.to_vec(),
            scratch,
            is_checked: true,
            _scratch: buffer,
        });
        Ok(())
    }

    /// Adds a later peer whose result has another form, such as no order, and is not compared.
    ///
    /// # Safety
    /// As for [`peer`](Self::peer).
    pub unsafe fn unchecked_peer(
        &mut self,
        file: &str,
        name: &str,
        arguments: &[u64],
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.peer(file, name, arguments) }?;
        if let Some(peer) = self.peers.last_mut() {
            peer.is_checked = false;
        }
        Ok(())
    }

    /// Adds a peer that takes only some types, or else says why it is left out.
    ///
    /// # Safety
    /// As for [`peer`](Self::peer).
    pub unsafe fn peer_if_it_applies(&mut self, file: &str, name: &str, arguments: &[u64]) {
        // SAFETY: the caller's promise.
        if let Err(error) = unsafe { self.peer(file, name, arguments) } {
            Message::Line.send(format!("({}: {name} is left out: {error:#})", self.bench.name));
        }
    }

    /// Adds the peers `<name>_by_u64` and, if those offsets hold `len`, `<name>_by_u32`.
    ///
    /// # Safety
    /// As for [`peer`](Self::peer).
    pub unsafe fn peer_by_each_offset(
        &mut self,
        file: &str,
        name: &str,
        len: usize,
        arguments: &[u64],
    ) -> Result<()> {
        let offsets: &[&str] = if len < 1 << 31 { &["u32", "u64"] } else { &["u64"] };
        // SAFETY: the caller's promise.
        offsets.iter().try_for_each(|offset| unsafe {
            self.peer(file, &format!("{name}_by_{offset}"), arguments)
        })
    }

    /// Adds the `job` of `peers/pytorch.py` as a peer, on the inputs generated so far, which have
    /// this `shape`. It works along their second axis.
    pub fn torch(&mut self, job: &str, shape: &[usize]) {
        let shape = Vec::from_iter(shape.iter().map(usize::to_string)).join(",");
        self.torch = Some(format!("{job} {shape} {}", self.bench.recipes.borrow().join(" ")));
    }

    /// Does with our call what the command line asks for.
    pub fn run<E: Into<anyhow::Error>>(
        self,
        mut ours: impl FnMut(&Stream) -> Result<(), E>,
    ) -> Result<Option<Outcome>> {
        self.run_work(&mut || ours(&self.bench.stream).map_err(Into::into))
    }

    fn run_work(&self, ours: Work) -> Result<Option<Outcome>> {
        let bench = self.bench;
        if bench.options.mode == Mode::Once {
            ours().and_then(|()| ours())?;
            return Ok(bench.stream.synchronize().map(|()| None)?);
        }
        let expected = self.expected()?;
        if bench.options.mode == Mode::Tune {
            let check = |ours: Work| self.check(ours, &expected);
            return tune::run(bench, self.bytes, ours, &check).map(|()| None);
        }
        self.check(ours, &expected)?;
        let time = bench.sample("warpfold", ours)?;
        self.check(ours, &expected).context("after timing")?;
        let torch = self.torch.as_deref().map(torch::time).transpose()?.flatten();
        let mut fastest = torch.map(|time| ("pytorch".to_owned(), time));
        for (position, peer) in self.peers.iter().enumerate().filter(|_| !self.reference_only) {
            let name = &peer.function.name;
            let expected = if peer.is_checked { &expected[..] } else { &[] };
            if position > 0
                && let Err(error) = self.check(&mut || peer.call(), expected)
            {
                Message::Line.send(format!("({}: {name} is left out: {error:#})", bench.name));
                continue;
            }
            let time = bench.sample(name, &mut || peer.call())?;
            if fastest.as_ref().is_none_or(|(_, best)| time < *best) {
                fastest = Some((name.clone(), time));
            }
        }
        Ok(Some(Outcome { bytes: self.bytes, ours: time, peer: fastest }))
    }

    /// Copies of what the first peer writes. A smoke test has none.
    fn expected(&self) -> Result<Vec<Buffer<u8>>> {
        if self.bench.options.smoke || self.is_checked_by_row {
            return Ok(Vec::new());
        }
        let peer = self.peers.first().filter(|_| !self.outputs.is_empty());
        let peer = peer.context("the row has no peer or no output, so it cannot be checked")?;
        self.call_on_poison(&mut || peer.call()).with_context(|| peer.function.name.clone())?;
        self.outputs.iter().map(|output| output.copy(&self.bench.stream)).collect()
    }

    fn check(&self, work: Work, expected: &[Buffer<u8>]) -> Result<()> {
        self.call_on_poison(work)?;
        let mut pairs = self.outputs.iter().zip(expected);
        pairs
            .try_for_each(|(output, expected)| output.compare(self.bench, expected, self.tolerance))
    }

    fn call_on_poison(&self, work: Work) -> Result<()> {
        for output in &self.outputs {
            output.poison(&self.bench.stream)?;
        }
        work()?;
        Ok(self.bench.stream.synchronize()?)
    }
}

impl Peer {
    fn call(&self) -> Result<()> {
        // SAFETY: the promise of `Case::peer`.
        unsafe { self.function.call_with(self.scratch, &self.arguments) }.map(drop)
    }
}
