//! Names registers so that like code has like text, which then compresses to little more than half.
//!
//! The compiler counts through a whole function, so one more instruction changes all later names. Here a
//! register that is dead at every label gets a *local* name, and those count from zero after each label.

use std::collections::HashMap;

/// What the compiler calls the registers of each type.
const CLASSES: [&str; 6] = ["p", "rs", "r", "rd", "f", "fd"];

/// Instructions that write all of their first operand.
const WRITERS: [&str; 24] = [
    "mov", "add", "sub", "mul", "mad", "div", "rem", "neg", "min", "max", "and", "or", "xor",
    "not", "shl", "shr", "shf", "setp", "selp", "cvt", "prmt", "ld", "atom", "shfl",
];

/// The text of one function, a statement to a line, with its registers renamed.
pub fn renamed(function: &str) -> String {
    // Inline assembly may declare the same names again, for a scope of its own.
    let is_declared_once = |class: &&str| function.matches(&format!(" %{class}<")).count() == 1;
    let classes = Vec::from_iter(CLASSES.into_iter().filter(is_declared_once));
    let (mut homes, mut stretch) = (HashMap::new(), 0);
    for line in function.lines() {
        stretch += usize::from(has_label(line));
        for (at, name, _) in registers(line, &classes) {
            let is_written = at < written_bytes(line);
            let is_read = registers(line, &classes).any(|(later, it, _)| it == name && later > at);
            let home = homes.entry(name).or_insert((is_written && !is_read).then_some(stretch));
            *home = home.filter(|&home| home == stretch);
        }
    }

    let (mut names, mut counts, mut most) = (HashMap::new(), HashMap::new(), HashMap::new());
    let mut text = String::new();
    for line in function.lines() {
        if has_label(line) {
            counts.retain(|&(is_local, _): &(bool, &str), _| !is_local);
        }
        let mut copied = 0;
        for (at, name, class) in registers(line, &classes) {
            let new = names.entry(name).or_insert_with(|| {
                let kind = (homes[name].is_some(), class);
                let count = *counts.entry(kind).and_modify(|count| *count += 1).or_insert(1);
                most.insert(kind, most.get(&kind).map_or(count, |&most: &usize| most.max(count)));
                format!("%{}{class}{}", if kind.0 { "x" } else { "" }, count - 1)
            });
            text.extend([&line[copied..at], new]);
            copied = at + name.len();
        }
        text.extend([&line[copied..], "\n"]);
    }
    classes.iter().fold(text, |text, &class| match most.get(&(true, class)) {
        Some(count) => {
            text.replacen(&format!(" %{class}<"), &format!(" %x{class}<{count}>, %{class}<"), 1)
        }
        None => text,
    })
}

fn has_label(line: &str) -> bool {
    line.replace("::", "").contains(':')
}

/// Where the first operand ends, if the line is sure to write it. Else zero.
fn written_bytes(line: &str) -> usize {
    let Some((instruction, operands)) = line.split_once(' ') else { return 0 };
    let writes = instruction.split('.').next().is_some_and(|name| WRITERS.contains(&name));
    let end = operands.find(if operands.starts_with('{') { '}' } else { ',' });
    end.filter(|_| writes).map_or(0, |end| instruction.len() + 1 + end)
}

/// The place, the name and the class of each register in `line`.
fn registers<'a>(
    line: &'a str,
    classes: &[&'static str],
) -> impl Iterator<Item = (usize, &'a str, &'static str)> {
    line.match_indices('%').filter_map(move |(at, _)| {
        let mut words = line[at + 1..].split(|c: char| !(c.is_ascii_alphanumeric() || c == '_'));
        let name = words.next()?;
        let letters = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let class = classes.iter().find(|&&class| class == letters && letters != name)?;
        Some((at, &line[at..=at + name.len()], *class))
    })
}

#[cfg(test)]
mod tests {
    use super::renamed;

    #[test]
    fn only_a_register_that_is_written_first_and_dies_before_a_label_is_local() {
        let lines = [
            (".reg .b32 %r<40>;", ".reg .b32 %xr<2>, %r<40>;"),
            ("mov.u32 %r30, %tid.x;", "mov.u32 %xr0, %tid.x;"),
            ("add.s32 %r31, %r30, 1;", "add.s32 %r0, %xr0, 1;"),
            ("$L_1:", "$L_1:"),
            ("ld.shared.v2.b32 {%r7, %r8}, [%r31];", "ld.shared.v2.b32 {%xr0, %xr1}, [%r0];"),
            // These three may keep their values from one turn of a loop to the next.
            ("add.s32 %r9, %r9, %r7;", "add.s32 %r1, %r1, %xr0;"),
            ("@%p1 mov.b32 %r10, %r8;", "@%p1 mov.b32 %r2, %xr1;"),
            ("nanosleep.u32 %r11;", "nanosleep.u32 %r3;"),
        ];
        let [before, after] = [0, 1].map(|side| {
            String::from_iter(lines.iter().flat_map(|pair| [[pair.0, pair.1][side], "\n"]))
        });
        assert_eq!(renamed(&before), after);
    }
}
