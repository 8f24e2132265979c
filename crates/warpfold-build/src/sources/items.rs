//! Cuts a module's tokens into items, and says what each one declares.

use proc_macro2::Delimiter::{Brace, Bracket};

use super::tokens::{self, Token};

/// The attributes of items that no build for a GPU sees.
const HOST_ONLY: [&str; 2] = ["cfg ( test ) ", "cfg ( not ( target_arch = \"nvptx64\" ) ) "];

/// What may come between an item's attributes and its keyword.
const QUALIFIERS: [&str; 5] = ["pub", "unsafe", "async", "extern", "auto"];

/// An item, or one method of a type.
#[derive(Clone, Debug)]
pub struct Item {
    /// The crate's name, and then those of the modules around the item.
    pub module: Vec<String>,
    pub kind: Kind,
    /// The name that it declares. Empty if there is none.
    pub name: String,
    pub tokens: Vec<Token>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Module,
    /// A module that no build for a GPU sees.
    HostModule,
    /// One name of a `use`, with its whole path.
    Import {
        path: Vec<String>,
        is_private: bool,
    },
    /// A struct, an enum or a union.
    Type,
    Alias,
    Trait,
    /// A function, a constant or a static.
    Value,
    Macro,
    /// An `impl` of a trait, or one member of an inherent `impl`, which then has a name.
    Impl,
    /// A call of the macro with this name, or a `const _`.
    Call(String),
    /// An inner attribute, or something that is not understood.
    Other,
}

/// Adds the items among `tokens`, and those of its inline modules.
pub fn collect(module: &[String], tokens: &[Token], items: &mut Vec<Item>) {
    for whole in split(tokens) {
        let (attributes, rest) = whole.split_at(attributes_len(whole));
        let is_host_only = attributes
            .iter()
            .filter_map(|token| token.within(Bracket))
            .any(|attribute| HOST_ONLY.contains(&tokens::text(attribute).as_str()));
        let mut add = |kind, name: &str, tokens| {
            items.push(Item { module: module.to_vec(), kind, name: name.to_owned(), tokens });
        };
        let (kind, name) = declaration(rest);
        let (head, body) = match whole.split_last() {
            Some((last, head)) => (head, last.within(Brace)),
            None => continue,
        };
        match (kind, body) {
            (Kind::Module, _) if is_host_only => add(Kind::HostModule, name, Vec::new()),
            _ if is_host_only => {}
            (Kind::Module, body) => {
                add(Kind::Module, name, head.to_vec());
                collect(&[module, &[name.to_owned()]].concat(), body.unwrap_or_default(), items);
            }
            (Kind::Import { is_private, .. }, _) => {
                let tree = rest.iter().position(|token| token.is("use")).map_or(0, |at| at + 1);
                for (path, name) in imports(&[], &rest[tree..]) {
                    let words = path.iter().chain([&name]).cloned().map(Token::Word);
                    let tokens = attributes.iter().cloned().chain(words).collect();
                    add(Kind::Import { path, is_private }, &name, tokens);
                }
            }
            (Kind::Impl, Some(body))
                if Header::of(rest).is_some_and(|it| it.of_trait.is_none()) =>
            {
                for member in split(body) {
                    let name = declaration(&member[attributes_len(member)..]).1;
                    add(Kind::Impl, name, [head, &[Token::Group(Brace, member.to_vec())]].concat());
                }
            }
            (kind, _) => add(kind, name, whole.to_vec()),
        }
    }
}

fn split(mut tokens: &[Token]) -> Vec<&[Token]> {
    let mut items = Vec::new();
    while !tokens.is_empty() {
        let is_inner_attribute = tokens[0].is("#") && tokens.get(1).is_some_and(|it| it.is("!"));
        let (mut len, mut has_value, mut depth) = (0, false, 0);
        while let Some(token) = tokens.get(len) {
            len += 1;
            depth += i32::from(token.is("<")) - i32::from(token.is(">"));
            has_value |= token.is("use") || token.is("=") && depth == 0;
            let is_body = token.within(Brace).is_some() && !has_value && depth == 0;
            if token.is(";") || is_body || is_inner_attribute && len == 3 {
                break;
            }
        }
        let item;
        (item, tokens) = tokens.split_at(len);
        items.push(item);
    }
    items
}

fn attributes_len(item: &[Token]) -> usize {
    let is_attribute = |pair: &&[Token]| pair[0].is("#") && pair[1].within(Bracket).is_some();
    2 * item.chunks_exact(2).take_while(is_attribute).count()
}

/// The kind and the name of an item that has no attributes.
fn declaration(item: &[Token]) -> (Kind, &str) {
    let mut words =
        item.iter().filter_map(Token::word).skip_while(|word| QUALIFIERS.contains(word));
    let keyword = words.next().unwrap_or_default();
    let is_name = |word: &&str| !QUALIFIERS.contains(word) && !["fn", "mut"].contains(word);
    let name = words.find(is_name).unwrap_or_default();
    match keyword {
        "mod" => (Kind::Module, name),
        "use" => (Kind::Import { path: Vec::new(), is_private: !item[0].is("pub") }, ""),
        "struct" | "enum" | "union" => (Kind::Type, name),
        "type" => (Kind::Alias, name),
        "trait" => (Kind::Trait, name),
        "const" if name == "_" => (Kind::Call(String::new()), ""),
        "fn" | "const" | "static" => (Kind::Value, name),
        "macro_rules" => (Kind::Macro, name),
        "impl" => (Kind::Impl, ""),
        _ => match item.windows(2).find(|pair| pair[1].is("!")).and_then(|pair| pair[0].word()) {
            Some(called) => (Kind::Call(called.to_owned()), ""),
            None => (Kind::Other, ""),
        },
    }
}

/// Each path of a `use`, and the name that it gets: `*` for a glob.
fn imports(prefix: &[String], tree: &[Token]) -> Vec<(Vec<String>, String)> {
    let (mut path, mut tokens) = (prefix.to_vec(), tree.iter());
    while let Some(token) = tokens.next() {
        if let Some(branches) = token.within(Brace) {
            let branches = branches.split(|token| token.is(","));
            return branches.flat_map(|branch| imports(&path, branch)).collect();
        } else if token.is("*") {
            return vec![(path, "*".to_owned())];
        } else if token.is("as") {
            return vec![(path, tokens.next().and_then(Token::word).unwrap_or("_").to_owned())];
        } else if !token.is("self") || path.is_empty() {
            path.extend(token.word().map(str::to_owned));
        }
    }
    let name = path.last().cloned().unwrap_or_default();
    vec![(path, name)]
}

/// What an `impl` is about. A name is `None` unless it is one plain word, and no parameter.
pub struct Header<'a> {
    /// `None` for an inherent `impl`.
    pub of_trait: Option<Option<&'a str>>,
    pub for_type: Option<&'a str>,
}

impl<'a> Header<'a> {
    /// That of the first `impl` among `tokens`.
    pub fn of(tokens: &'a [Token]) -> Option<Self> {
        let mut rest = tokens[tokens.iter().position(|token| token.is("impl"))? + 1..].iter();
        let (mut outside, mut parameters, mut depth) = (Vec::new(), Vec::new(), 0);
        let mut before: Option<&Token> = None;
        for token in &mut rest {
            if depth == 0 && (token.is("where") || token.within(Brace).is_some()) {
                break;
            }
            depth += i32::from(token.is("<"));
            if depth == 0 {
                outside.push(token);
            } else if outside.is_empty() && before.is_some_and(|it| it.is("<") || it.is(",")) {
                parameters.extend(token.word());
            }
            depth -= i32::from(token.is(">"));
            before = Some(token);
        }
        let mut names = outside.split(|token| token.is("for")).map(|path| match path {
            [name] => name.word().filter(|name| !parameters.contains(name)),
            _ => None,
        });
        let for_type = names.next_back()?;
        Some(Self { of_trait: names.next(), for_type })
    }
}
