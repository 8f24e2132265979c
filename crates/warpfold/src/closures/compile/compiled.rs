//! The fillings of one shape, for a GPU and for the emulator.

use std::fmt;

use warpfold_device::internal::host::Registers;
use warpfold_device::internal::templates::Hole;

use super::direct::Tile;
use super::layout::Layout;
use super::ordered;
use super::program::Program;
use super::shape::{Kind, Shape};
use super::splice::splice;
use super::staged::Staged;
use super::words::State;
use crate::closures::ir::interpret;
use crate::runtime::Filling;
use crate::{Result, Tier};

pub struct Compiled {
    shape: Shape,
    programs: Vec<(Hole, Program)>,
    /// Of a map.
    pub tile: Tile,
    /// What an item takes in a stage.
    pub item_bytes: u32,
    /// What it takes in the narrowest column there.
    pub narrowest: usize,
    pub state_words: usize,
}

impl Compiled {
    pub(super) fn new(shape: Shape) -> Self {
        if let Kind::Map { is_aligned } = shape.kind {
            let tile = Tile::new(&shape, is_aligned);
            return Self {
                programs: tile.fillings(&shape),
                shape,
                tile,
                item_bytes: 0,
                narrowest: 0,
                state_words: 0,
            };
        }
        let state = State::new(shape.item.iter().map(|&part| shape.type_of(part)));
        if shape.kind == Kind::Order {
            let (programs, tile) = (ordered::fillings(&shape, &state), Tile::default());
            return Self {
                programs,
                shape,
                tile,
                item_bytes: 0,
                narrowest: 0,
                state_words: state.words,
            };
        }
        let layout = Layout::new(&shape, state.words);
        Self {
            programs: Staged { shape: &shape, layout: &layout, state: &state }.fillings(),
            shape,
            tile: Tile::default(),
            item_bytes: layout.item_bytes as u32,
            narrowest: layout.narrowest(),
            state_words: state.words,
        }
    }

    /// Whether an item needs loads from elsewhere.
    pub fn is_scattered(&self) -> bool {
        self.shape.is_scattered
    }

    fn program(&self, hole: u32) -> &Program {
        let found = self.programs.iter().find(|(known, _)| *known as u32 == hole);
        &found.expect("a template has only the holes of its kind").1
    }
}

impl Filling for Compiled {
    fn fills(&self, kernel: &str) -> bool {
        kernel.starts_with("template_")
    }

    fn fill(&self, template: &str, tier: Tier) -> Result<String> {
        splice(template, tier, self.shape.captures, |hole| self.program(hole))
    }

    unsafe fn interpret(&self, hole: u32, captures: &[u64], registers: &mut Registers) {
        let Program { nodes, results } = self.program(hole);
        // SAFETY: the caller's promise.
        unsafe { interpret(nodes, results, captures, registers) }
    }
}

impl fmt::Display for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shape.fmt(f)
    }
}
