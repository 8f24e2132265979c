//! Finds the items that some kernels may use, by following names.
//!
//! It knows no types, so it errs towards too many: an item is reached if anything reached holds
//! its name, and a path to its module too. An `impl` is reached with its trait and its type.

use std::collections::HashSet;

use super::items::{Header, Item, Kind};
use super::tokens::{Token, walk};

/// The attributes of items that are used without being named.
const EXPORTS: [&str; 4] = ["no_mangle", "export_name", "panic_handler", "macro_use"];

/// The items that `roots` may use, and those themselves. No call in a module that is `apart` counts.
pub fn reached(
    items: &[Item],
    is_root: impl Fn(&Item) -> bool,
    is_apart: impl Fn(&Item) -> bool,
) -> Vec<&Item> {
    let mut search = Search { items, ..Search::default() };
    let is_line = |item: &Item| matches!(item.kind, Kind::Call(_)) && is_apart(item);
    let (mut found, rest): (Vec<_>, Vec<_>) = items.iter().partition(|item| is_root(item));
    let rest = rest.into_iter().filter(|item| !is_line(item));
    let mut rest = Vec::from_iter(rest.map(|item| (item, search.ways_to(item))));
    let mut visited = 0;
    while visited < found.len() {
        found[visited..].iter().for_each(|item| search.visit(item));
        visited = found.len();
        let is_reached = |(_, ways): &mut (_, Vec<Vec<Need>>)| {
            ways.iter().any(|needs| needs.iter().all(|need| search.meets(need)))
        };
        found.extend(rest.extract_if(.., is_reached).map(|(item, _)| item));
    }
    found
}

/// One of the conditions under which an item is reached.
#[derive(Clone, Copy)]
enum Need<'a> {
    /// Something reached holds this name.
    Name(&'a str),
    /// Something reached holds this name as a part of a path.
    Path(&'a str),
    /// Something reached may name the items of this module.
    Open(&'a [String]),
    /// Code in this module is reached.
    Active(&'a [String]),
}

#[derive(Default)]
struct Search<'a> {
    items: &'a [Item],
    names: HashSet<&'a str>,
    paths: HashSet<&'a str>,
    active: HashSet<&'a [String]>,
}

impl<'a> Search<'a> {
    fn visit(&mut self, item: &'a Item) {
        walk(&item.tokens, &mut |rest| {
            let Some(word) = rest[0].word() else { return };
            self.names.insert(word);
            if rest.get(1).is_some_and(|next| next.is("::")) {
                self.paths.insert(word);
            } else if word == "use" {
                let tree = rest.split(|token| token.is(";")).next().unwrap_or_default();
                walk(tree, &mut |rest| self.paths.extend(rest[0].word()));
            }
        });
        match &item.kind {
            Kind::Import { path, .. } => self.paths.extend(path.iter().map(String::as_str)),
            Kind::Module => _ = self.paths.insert(&item.name),
            Kind::Other => {}
            _ => {
                self.active.insert(&item.module);
                self.paths.extend(item.module.iter().map(String::as_str));
            }
        }
    }

    fn meets(&self, need: &Need) -> bool {
        match need {
            Need::Name(name) => self.names.contains(name),
            Need::Path(name) => self.paths.contains(name),
            Need::Open(module) => module[1..].iter().all(|name| self.paths.contains(&**name)),
            Need::Active(module) => self.active.contains(module),
        }
    }

    /// The item is reached once all the needs of any one way are met.
    fn ways_to(&self, item: &'a Item) -> Vec<Vec<Need<'a>>> {
        let (open, named) = (Need::Open(&item.module), Need::Name(&item.name));
        if EXPORTS.iter().any(|word| has_attribute(item, word)) {
            return vec![Vec::new()];
        }
        let mut ways = Vec::new();
        match &item.kind {
            Kind::HostModule => {}
            Kind::Other => ways.push(vec![open]),
            Kind::Module => ways.push(vec![open, Need::Path(&item.name)]),
            Kind::Type | Kind::Alias | Kind::Value => ways.push(vec![open, named]),
            Kind::Import { .. } if item.name == "*" => ways.push(vec![open]),
            Kind::Import { path, is_private } => {
                ways.push(vec![open, named]);
                // A trait is used by being in scope.
                let active = Need::Active(&item.module);
                if *is_private {
                    ways.push(vec![active]);
                }
                let is_it = |it: &&Item| it.kind == Kind::Trait && path.last() == Some(&it.name);
                let members = self.items.iter().filter(is_it).flat_map(members);
                ways.extend(members.map(|member| vec![active, Need::Name(member)]));
            }
            Kind::Trait => {
                ways.push(vec![open, named]);
                ways.extend(members(item).into_iter().map(|member| vec![open, Need::Name(member)]));
            }
            Kind::Impl => {
                let mut needs = self.needs_of_impl(item, &item.tokens);
                needs.extend((!item.name.is_empty()).then_some(named));
                ways.push(needs);
            }
            Kind::Macro => {
                let is_exported = has_attribute(item, "macro_export");
                ways.push(if is_exported { vec![named] } else { vec![open, named] });
                ways.extend(self.ways_to_impls_within(item));
            }
            Kind::Call(called) => {
                // A macro of the same module opens it, if it holds an `impl` that is reached.
                let is_local = called.is_empty()
                    || self.in_module_of(item, called).any(|it| it.kind == Kind::Macro);
                ways.push(if is_local { vec![open] } else { Vec::new() });
                ways.extend(self.ways_to_impls_within(item));
            }
        }
        ways
    }

    fn ways_to_impls_within(&self, item: &'a Item) -> Vec<Vec<Need<'a>>> {
        let mut ways = Vec::new();
        walk(&item.tokens, &mut |rest| {
            ways.extend(rest[0].is("impl").then(|| self.needs_of_impl(item, rest)));
        });
        ways
    }

    /// An `impl` waits for its trait and its type, if they are surely ours: others, such as `Add`
    /// and `u32`, are used without being named.
    fn needs_of_impl(&self, item: &'a Item, tokens: &'a [Token]) -> Vec<Need<'a>> {
        let names = Header::of(tokens).map(|header| [header.of_trait.flatten(), header.for_type]);
        let mut needs = Vec::new();
        for name in names.into_iter().flatten().flatten() {
            match self.in_module_of(item, name).next().map(|it| &it.kind) {
                Some(Kind::Type | Kind::Trait) => {
                    needs.extend([Need::Name(name), Need::Open(&item.module)]);
                }
                Some(Kind::Import { path, .. }) if self.is_ours(path, name) => {
                    needs.push(Need::Name(name));
                }
                _ => {}
            }
        }
        needs
    }

    /// Whether `path` leads to a type or a trait of these crates that has no other name than `name`.
    fn is_ours(&self, path: &[String], name: &str) -> bool {
        path.last().is_some_and(|last| last == name)
            && ["crate", "super", "self", "warpfold_device"].contains(&path[0].as_str())
            && (self.declares(&Kind::Type, name) || self.declares(&Kind::Trait, name))
            && !self.declares(&Kind::Alias, name)
    }

    fn declares(&self, kind: &Kind, name: &str) -> bool {
        self.items.iter().any(|item| item.name == name && item.kind == *kind)
    }

    fn in_module_of(&self, item: &Item, name: &str) -> impl Iterator<Item = &'a Item> {
        self.items.iter().filter(move |it| it.name == name && it.module == item.module)
    }
}

/// The names of a trait's methods and constants.
fn members(item: &Item) -> Vec<&str> {
    let mut names = Vec::new();
    walk(&item.tokens, &mut |rest| {
        let is_member = rest[0].is("fn") || rest[0].is("const");
        names.extend(rest.get(1).and_then(Token::word).filter(|_| is_member));
    });
    names
}

fn has_attribute(item: &Item, word: &str) -> bool {
    let attributes = item.tokens.chunks_exact(2).take_while(|pair| pair[0].is("#"));
    let mut found = false;
    attributes.for_each(|attribute| walk(attribute, &mut |rest| found |= rest[0].is(word)));
    found
}
