//! Rust's tokens, as text in which comments and layout leave no trace.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

/// A token, or a bracketed group of them.
#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Word(String),
    /// A literal or an operator.
    Other(String),
    Group(Delimiter, Vec<Token>),
}

/// The operators of several characters, which mean something else with a space inside.
const JOINED: [&str; 10] = ["::", "->", "=>", "&&", "||", "==", "!=", "<=", "..", "..="];

/// The words after which `(a,)` is a tuple, and not a call's arguments.
const KEYWORDS: [&str; 11] =
    ["as", "break", "const", "else", "for", "if", "in", "let", "match", "mut", "return"];

impl Token {
    pub fn is(&self, text: &str) -> bool {
        matches!(self, Self::Word(own) | Self::Other(own) if own == text)
    }

    pub fn word(&self) -> Option<&str> {
        if let Self::Word(word) = self { Some(word) } else { None }
    }

    /// The tokens within, if this is a group in such brackets.
    pub fn within(&self, brackets: Delimiter) -> Option<&[Self]> {
        match self {
            Self::Group(own, tokens) if *own == brackets => Some(tokens),
            _ => None,
        }
    }
}

/// The tokens of a file, without comments and without what rustfmt adds when it breaks a line.
pub fn read(source: &str) -> Option<Vec<Token>> {
    Some(convert(source.replace("\r\n", "\n").parse().ok()?))
}

fn convert(stream: TokenStream) -> Vec<Token> {
    let (mut tokens, mut joint) = (Vec::new(), false);
    for tree in stream {
        let follows_closely = joint;
        joint = matches!(&tree, TokenTree::Punct(mark) if mark.spacing() == Spacing::Joint);
        match tree {
            TokenTree::Ident(word) => tokens.push(Token::Word(word.to_string())),
            TokenTree::Literal(literal) => tokens.push(Token::Other(literal.to_string())),
            TokenTree::Punct(mark) => push_mark(&mut tokens, mark.as_char(), follows_closely),
            TokenTree::Group(group) => {
                push_group(&mut tokens, group.delimiter(), convert(group.stream()));
            }
        }
    }
    without_needless_braces(tokens)
}

fn push_mark(tokens: &mut Vec<Token>, mark: char, follows_closely: bool) {
    match tokens.last_mut() {
        Some(Token::Other(last))
            if follows_closely && JOINED.contains(&&*format!("{last}{mark}")) =>
        {
            last.push(mark);
        }
        Some(last) if last.is(",") && mark == '>' => *last = Token::Other(mark.into()),
        _ => tokens.push(Token::Other(mark.into())),
    }
}

fn push_group(tokens: &mut Vec<Token>, brackets: Delimiter, mut within: Vec<Token>) {
    // A doc comment arrives as `#[doc = ".."]` or `#![doc = ".."]`.
    if brackets == Delimiter::Bracket && within.first().is_some_and(|first| first.is("doc")) {
        let start = tokens.len() - usize::from(tokens.last().is_some_and(|last| last.is("!")));
        if start > 0 && tokens[start - 1].is("#") {
            return tokens.truncate(start - 1);
        }
    }
    let is_call = tokens.last().is_some_and(|before| match before {
        Token::Word(word) => !KEYWORDS.contains(&word.as_str()),
        _ => before.is(">") || before.is("!"),
    });
    let commas = within.iter().filter(|token| token.is(",")).count();
    if brackets != Delimiter::Parenthesis || is_call || commas > 1 {
        within.pop_if(|last| last.is(","));
    }
    tokens.push(Token::Group(brackets, within));
}

/// Takes the braces off a match arm or a closure's body that is one expression.
fn without_needless_braces(tokens: Vec<Token>) -> Vec<Token> {
    let (mut result, mut tokens) = (Vec::<Token>::new(), tokens.into_iter().peekable());
    while let Some(token) = tokens.next() {
        let follows = |mark| result.last().is_some_and(|last| last.is(mark));
        let (is_arm, is_closure) = (follows("=>"), follows("|") || follows("||"));
        let next = tokens.peek();
        let ends_here = next.is_none_or(|next| next.is(",") || next.is(";"));
        match token.within(Delimiter::Brace) {
            Some(body) if !body.is_empty() && !body.iter().any(|token| token.is(";")) => {
                if is_arm || is_closure && ends_here {
                    result.extend_from_slice(body);
                    result.extend((!ends_here).then(|| Token::Other(",".to_owned())));
                } else {
                    result.push(token);
                }
            }
            _ => result.push(token),
        }
    }
    result
}

/// The tokens with a space after each.
pub fn text(tokens: &[Token]) -> String {
    let piece = |token: &Token| match token {
        Token::Word(text) | Token::Other(text) => format!("{text} "),
        Token::Group(Delimiter::Brace, within) => format!("{{ {}}} ", text(within)),
        Token::Group(Delimiter::Bracket, within) => format!("[ {}] ", text(within)),
        Token::Group(_, within) => format!("( {}) ", text(within)),
    };
    tokens.iter().map(piece).collect()
}

/// Calls `visit` with every token at any depth, followed by the rest of its group.
pub fn walk<'a>(tokens: &'a [Token], visit: &mut impl FnMut(&'a [Token])) {
    for (index, token) in tokens.iter().enumerate() {
        visit(&tokens[index..]);
        if let Token::Group(_, within) = token {
            walk(within, visit);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::read;

    #[test]
    fn comments_and_layout_leave_no_trace() {
        for (plain, dressed) in [
            ("fn f() {}", "//! Top.\r\n/// Doc.\n#[doc(hidden)] fn /* why */ f(\n) {} // end"),
            ("f::<A>(a, [b], S { c })", "f::<A,>(a, [b,], S { c, },)"),
            ("f(a)", "f(\n    a,\n)"),
            ("match x { A => a + 1, B => b }", "match x { A => { a + 1 } B => { b } }"),
            ("let f = |x| x + 1;", "let f = |x| {\n x + 1\n};"),
        ] {
            assert_eq!(read(plain).unwrap(), read(dressed).unwrap(), "{dressed}");
        }
    }

    #[test]
    fn what_changes_the_meaning_is_kept() {
        for (one, other) in [
            ("x = (a)", "x = (a,)"),
            ("return (a)", "return (a,)"),
            ("a && b", "a & &b"),
            ("\"// a\"", "\"// b\""),
            ("\"a b\"", "\"a  b\""),
            ("a | { b == c } | d", "a | b == c | d"),
            ("#[inline] fn f() {}", "fn f() {}"),
        ] {
            assert_ne!(read(one).unwrap(), read(other).unwrap(), "{one}");
        }
    }
}
