//! The fillings of the templates that hold their items in a stage: all but the map.

use warpfold_device::internal::templates::{Hole, SITE_WORDS};
use warpfold_device::simt::LANES;

use super::direct::{at_index, at_offset, in_words, put};
use super::layout::{Column, Layout};
use super::program::{Program, register, registers, wide_register, word};
use super::shape::{Kind, Operand, Placement, Shape};
use super::words::{State, from_words, load_words, store_words, words_of};
use crate::closures::ir::{
    Id, Node, Op, Replay, Space, Term, Type, ids_where, needed, uniform_ids,
};

/// The most nodes of a chain that is computed eight rows at a time.
const SHORT_CHAIN: usize = 64;

/// A position in a stage, as a hole's first registers give it.
#[derive(Clone, Copy)]
struct Site {
    memory: Term,
    capacity: Term,
    position: Term,
    index: Term,
}

impl Site {
    fn given() -> Self {
        let [memory, capacity, position] = [0, 1, 2].map(register);
        Self { memory, capacity, position, index: wide_register(3) }
    }

    fn in_column(self, column: Column) -> Term {
        self.memory.item(self.capacity, column.before).item(self.position, column.item_bytes)
    }

    /// The words of `count` items of `column`, from here.
    fn load(self, column: Column, count: usize) -> Vec<Term> {
        load_words(self.in_column(column), Space::Shared, count * column.item_bytes)
    }
}

pub struct Staged<'a> {
    pub shape: &'a Shape,
    pub layout: &'a Layout,
    pub state: &'a State,
}

impl Staged<'_> {
    pub fn fillings(&self) -> Vec<(Hole, Program)> {
        let source = [Hole::Inputs, Hole::Input, Hole::Compute, Hole::Item, Hole::Quad];
        let fold = [Hole::Combine, Hole::Identity];
        let holes = match self.shape.kind {
            Kind::Select => vec![Hole::Emit],
            Kind::Scan => {
                [&fold[..], &[Hole::Hold, Hole::HoldQuad, Hole::Outputs, Hole::Output, Hole::Write]]
                    .concat()
            }
            Kind::ReduceSegments => [&fold[..], &[Hole::Put, Hole::ComputeWhole]].concat(),
            _ => [&fold[..], &[Hole::Put]].concat(),
        };
        source
            .into_iter()
            .chain(holes)
            .map(|hole| (hole, Program::new(|| self.fill(hole))))
            .collect()
    }

    /// Records what `hole` does, and returns what it gives.
    fn fill(&self, hole: Hole) -> Vec<Term> {
        let Self { shape, layout, .. } = self;
        match hole {
            Hole::Inputs => {
                return vec![word(layout.copied.len()), word(self.whole_rows())];
            }
            Hole::Input => {
                let address = |input: usize| shape.inputs[input].address;
                return self.nth_array(
                    layout.copied.iter().map(|&(input, column)| (address(input), column)),
                );
            }
            Hole::Item => return self.states(1),
            Hole::Quad => return self.states(4),
            Hole::Combine => return self.combine(),
            Hole::Identity => return self.identity(),
            Hole::Outputs => {
                return vec![word(shape.outputs.len()), self.is_plain().cast(Type::U32)];
            }
            Hole::Output => {
                let addresses = shape.outputs.iter().map(|output| output.address);
                return self.nth_array(addresses.zip(layout.held.iter().copied()));
            }
            Hole::Compute => self.compute(4, Some(register(SITE_WORDS))),
            Hole::ComputeWhole => self.compute(self.whole_rows(), None),
            Hole::Put => self.put(),
            Hole::Hold => self.hold(1),
            Hole::HoldQuad => self.hold(4),
            Hole::Write => self.write(),
            Hole::Emit => self.emit(),
            Hole::Tile | Hole::One => unreachable!("a map has no stage"),
            Hole::Row | Hole::Less | Hole::PutRow => unreachable!("a sort stages its own items"),
        }
        Vec::new()
    }

    fn uniform(&self, id: Id) -> Term {
        Replay::uniform(&self.shape.nodes).one(id)
    }

    /// The words that describe the array whose number the hole is given.
    fn nth_array(&self, arrays: impl Iterator<Item = (Id, Column)>) -> Vec<Term> {
        arrays.enumerate().fold(vec![word(0); 4], |others, (nth, (address, column))| {
            let sizes = vec![word(column.item_bytes), word(column.before)];
            let (own, is_it) =
                ([words_of(self.uniform(address)), sizes].concat(), register(0).equals(word(nth)));
            let choose = |(own, other)| if nth == 0 { own } else { is_it.select(own, other) };
            own.into_iter().zip(others).map(choose).collect()
        })
    }

    /// The loads of all rows are in flight together, so a short chain takes more of them.
    fn whole_rows(&self) -> usize {
        let is_long = |node: &Node| matches!(node.op, Op::Call(_)) && !node.is_report();
        match &self.shape.nodes {
            _ if !self.shape.is_scattered => 0,
            nodes if nodes.len() > SHORT_CHAIN || nodes.iter().any(is_long) => 2,
            _ => 8,
        }
    }

    /// With the stage's `len`, some rows may lie past its end.
    fn compute(&self, rows: usize, len: Option<Term>) {
        if !self.shape.is_scattered {
            return;
        }
        let (first, nodes) = (Site::given(), &self.shape.nodes);
        let roots = Vec::from_iter(self.layout.computed.iter().map(|&(id, _)| id));
        let mut rows = Vec::from_iter((0..rows).map(|row| {
            let step = row * LANES as usize;
            let site = Site { position: first.position.offset(step), ..first };
            let Some(exists) = len.map(|len| site.position.lt(len)) else {
                return (site, Term::truth(true), at_offset(self.shape, first.index, step));
            };
            // A row past the end computes the first again, so that no load needs a condition.
            (
                site,
                exists,
                at_index(self.shape, exists.select(first.index.offset(step), first.index)),
            )
        }));
        let uniform = uniform_ids(nodes);
        for (&id, term) in uniform.iter().zip(Replay::uniform(nodes).get(&uniform)) {
            rows.iter_mut().for_each(|(.., item)| item.set(id, term));
        }
        // A load for all rows at a time, or `ptxas` may wait for one row's before it starts the next row's.
        let is_needed = needed(nodes, &roots, |_| false);
        let loads = ids_where(nodes, |node| matches!(node.op, Op::Field { .. } | Op::Load(_)));
        for load in loads.into_iter().filter(|&load| is_needed[load as usize]) {
            rows.iter_mut().for_each(|(.., item)| _ = item.one(load));
        }
        let results = Vec::from_iter(rows.iter_mut().map(|(.., item)| item.get(&roots)));
        rows.iter_mut().for_each(|(.., item)| item.check());
        for ((site, exists, _), values) in rows.into_iter().zip(results) {
            for (&(_, column), value) in self.layout.computed.iter().zip(values) {
                site.in_column(column).store(Space::Shared, value, exists);
            }
        }
    }

    /// `roots` for each of `count` staged items.
    fn read(&self, count: usize, roots: &[Id]) -> Vec<Vec<Term>> {
        let (site, Self { shape, layout, .. }) = (Site::given(), self);
        let mut copied = vec![Vec::new(); shape.inputs.len()];
        layout.copied.iter().for_each(|&(input, column)| copied[input] = site.load(column, count));
        let computed =
            Vec::from_iter(layout.computed.iter().map(|&(_, column)| site.load(column, count)));
        Vec::from_iter((0..count).map(|nth| {
            let mut item = in_words(shape, &copied, nth, site.index);
            for (&(id, column), words) in layout.computed.iter().zip(&computed) {
                item.set(id, from_words(words, nth * column.item_bytes, shape.type_of(id)));
            }
            item.get(roots)
        }))
    }

    fn states(&self, count: usize) -> Vec<Term> {
        self.read(count, &self.shape.item).iter().flat_map(|state| self.state.pack(state)).collect()
    }

    fn combine(&self) -> Vec<Term> {
        let [left, right] = [0, 1].map(|nth| registers(nth * self.state.words, self.state.words));
        let mut fold = Replay::new(&self.shape.nodes, |leaf| match Operand::of(leaf) {
            Operand::Left(part) => self.state.part(&left, part),
            Operand::Right(part) => self.state.part(&right, part),
            other => unreachable!("{other:?} is not combined"),
        });
        self.state.pack(&fold.get(&self.shape.combined))
    }

    /// Without one, the kernel has the hole but never reaches it.
    fn identity(&self) -> Vec<Term> {
        match self.shape.identity.as_slice() {
            [] => vec![word(0); self.state.words],
            parts => self.state.pack(&Replay::uniform(&self.shape.nodes).get(parts)),
        }
    }

    /// What is made of the state in the registers from `first`, whose segment begins at `start`.
    fn finished(&self, first: usize, start: Term) -> Replay<'_> {
        let total = registers(first, self.state.words);
        Replay::new(&self.shape.nodes, move |leaf| match Operand::of(leaf) {
            Operand::Total(part) => self.state.part(&total, part),
            Operand::Start => start,
            other => unreachable!("{other:?} is not finished"),
        })
    }

    fn put(&self) {
        let (index, mut results) = (wide_register(0), self.finished(4, wide_register(2)));
        for output in &self.shape.outputs {
            put(
                self.uniform(output.address),
                index,
                &results.get(&output.parts),
                Term::truth(true),
            );
        }
    }

    fn hold(&self, count: usize) {
        let (site, start) = (Site::given(), Term::constant(Type::U64, 0));
        let states = (0..count).map(|nth| SITE_WORDS + nth * self.state.words);
        let mut results = Vec::from_iter(states.map(|first| self.finished(first, start)));
        for (output, &column) in self.shape.outputs.iter().zip(&self.layout.held) {
            let parts = Vec::from_iter(results.iter_mut().flat_map(|it| it.get(&output.parts)));
            store_words(site.in_column(column), Space::Shared, &parts);
        }
    }

    /// Whether every result of the stage goes to its own index.
    fn is_plain(&self) -> Term {
        match self.shape.placement {
            None => Term::truth(true),
            Some(Placement { index, is_wanted })
                if self.shape.nodes[index as usize].op == Op::Index =>
            {
                at_index(self.shape, wide_register(0)).one(is_wanted)
            }
            Some(_) => Term::truth(false),
        }
    }

    fn write(&self) {
        let Some(Placement { index, is_wanted }) = self.shape.placement else { return };
        let site = Site::given();
        let place = at_index(self.shape, site.index).get(&[index, is_wanted]);
        for (output, &column) in self.shape.outputs.iter().zip(&self.layout.held) {
            let (words, ty) = (site.load(column, 1), self.shape.type_of(output.parts[0]));
            let parts = (0..output.parts.len()).map(|nth| from_words(&words, nth * ty.size(), ty));
            put(self.uniform(output.address), place[0], &Vec::from_iter(parts), place[1]);
        }
    }

    fn emit(&self) {
        let (index, is_rejected) =
            (wide_register(SITE_WORDS), register(SITE_WORDS + 2).is_not_zero());
        let mut parts = self.read(1, &self.shape.written()).remove(0);
        for output in &self.shape.outputs {
            let selected = self.uniform(output.address);
            let address = output
                .rejected
                .map_or(selected, |it| is_rejected.select(self.uniform(it), selected));
            put(
                address,
                index,
                &Vec::from_iter(parts.drain(..output.parts.len())),
                Term::truth(true),
            );
        }
    }
}
