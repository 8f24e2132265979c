//! Reading Matrix Market, from clean files, untidy ones and broken ones.

use crate::support::*;
use std::num::NonZeroUsize;
use warpfold_files::{ErrorKind, Indices, Place, Values, mtx};

const BANNER: &str = "%%MatrixMarket matrix coordinate real general\n";

fn file(kind: &str, rest: &str) -> String {
    format!("%%MatrixMarket matrix {kind}\n{rest}")
}

#[test]
fn files_as_people_save_them_read_like_the_clean_one() {
    let clean = format!("{BANNER}% note\n2 3 2\n1 3 1.5\n2 1 -2e3\n");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("\u{feff}{}", clean.replace("note", "caf\u{e9} \u{10a}"))
            .encode_utf16()
            .flat_map(bytes)
            .collect()
    };
    let texts = [
        clean.clone(),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', "\r") + "\n",
        clean.replace('\n', "\n\r"),
        clean.replace("1.5\n", "1.5\r"),
        clean.replace("1 3 1.5", "1 3\r\t1.5\r"),
        clean.replace("note", "a\rnote"),
        format!("\u{feff}\u{feff}{clean}"),
        clean.replace('\n', "  \n\n \t"),
        clean.replace(' ', "\t"),
        clean.to_uppercase(),
        clean.trim_end().to_owned(),
        format!("\u{feff}{clean}"),
        format!("\n{clean}% the end\n\x1a"),
        clean.replace("1.5", "1.5 % a remark"),
        clean.replace("1.5", "0.15D+01").replace("e3", "d3"),
        clean.replace("1.5", "0.15+001"),
        clean.replace("1 3 1.5", "+1 +3 +1.5"),
        clean.replace("1 3 1.5", "1.000e+00 3.0 15.e-1"),
        clean.replace("1 3 1.5", "000000000000000000000001 03 01.50"),
    ];
    let two_members = [gzip(&clean[..60]), gzip(&clean[60..])].concat();
    let others = [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), gzip(&clean), two_members];
    for bytes in texts.map(String::into_bytes).into_iter().chain(others) {
        let matrix = triplets(read_bytes("a.mtx", &bytes).unwrap());
        assert_eq!(
            (matrix.shape, matrix.row_indices, matrix.col_indices, matrix.values),
            ([2, 3], Indices::U32(vec![0, 1]), Indices::U32(vec![2, 0]), vec![1.5, -2e3].into()),
            "{:?}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn a_bad_entry_is_refused_with_its_line_and_cause() {
    for (entry, expected) in [
        ("1 1 1,5", "the value `1,5` is not a number: it has a decimal comma"),
        ("1 1 -1,5E-3", "the value `-1,5E-3` is not a number: it has a decimal comma"),
        ("1,1,1.5", "the row `1,1,1.5` is not an integer: separate numbers with spaces"),
        ("1, 1, 1.5", "the row `1,` is not an integer: separate numbers with spaces"),
        ("1 1 \u{2212}1", "the value `\u{2212}1` is not a number: it has the character U+2212"),
        ("0 1 1", "the row is 0: the file looks zero-based"),
        ("1 0 1", "the column is 0: the file looks zero-based"),
        ("1.5 1 1", "the row `1.5` is not an integer"),
        ("18446744073709551617 1 1", "the row is 18446744073709551617, but"),
        ("1 1\n2", "the value is missing"),
        ("1 1 2 3", "unexpected `3`"),
        ("1 1 2x", "the value `2x` is not a number"),
        ("1 1 5%", "the value `5%` is not a number"),
        ("1 1 1e", "the value `1e` is not a number"),
        ("1 1 \x1b[0m", "the value `\\u{1b}[0m` is not a number"),
    ] {
        let result = read_bytes("a.mtx", format!("{BANNER}2 2 1\n\n{entry}\n"));
        assert_refused(result, &format!("line 4: {expected}"));
    }
}

#[test]
fn a_file_that_contradicts_its_header_is_refused() {
    let min = i64::MIN;
    for (kind, rest, expected) in [
        ("array real general", "1 1\n1\n\n%\n2\n", "line 6: more entries than the 1 that"),
        ("array real general", "1 1 1\n1\n", "line 2: unexpected `1` after the sizes"),
        ("array real general", "4294967296 4294967296\n", "line 2: a 4294967296 x 4294967296"),
        ("array real symmetric", "2 3\n", "line 2: a symmetric matrix must be square"),
        ("array pattern general", "1 1\n", "line 1: an array has values"),
        ("array complex general", "1 1\n1\n", "line 3: the imaginary part is missing"),
        ("array integer general", "1 1\n1.5\n", "line 3: the value `1.5` is not an integer"),
        (
            "array integer general",
            "1 1\n9007199254740993.0",
            "line 3: the value `9007199254740993.0` is too",
        ),
        (
            "array integer general",
            "2 1\n-1\n9223372036854775808",
            "line 4: the value 9223372036854775808 does not",
        ),
        (
            "array integer general",
            "1 1\n18446744073709551616",
            "line 3: the value 18446744073709551616 does not",
        ),
        (
            "array integer skew-symmetric",
            "2 2\n9223372036854775809",
            "line 3: the value 9223372036854775809 does not",
        ),
        (
            "array integer general",
            "1 1\n-inf",
            "line 3: the value `-inf` is not an integer: the banner should say `real`",
        ),
        ("array integer skew-symmetric", &format!("2 2\n{min}"), "line 3: the value's negative"),
        (
            "coordinate pattern general",
            "1 1 1\n1 1 5\n",
            "line 3: unexpected `5`: a pattern has no values but 1, so the banner should say `real` or `integer`",
        ),
        ("coordinate real general", "1 1\n", "line 2: the number of entries is missing"),
    ] {
        assert_refused(read_bytes("a.mtx", file(kind, rest)), expected);
    }
}

#[test]
fn a_file_of_another_kind_is_named() {
    let tar = gzip([&[b'a'; 257][..], b"ustar"].concat());
    assert_refused(read_bytes("a.mtx", tar), "not Matrix Market text: the file is a tar archive");
    assert_refused(read_bytes("a.mtx", npy_i64(&[])), "not Matrix Market text: the file is a .npy");
    assert_refused(read_bytes("a.mtx", ""), "line 1: the file is empty");
    assert_refused(read_bytes("a.mtx", vec![0; 2 << 20]), "line 1: the line is longer than");
    let missing = mtx::read(Scratch::new().path("two\nlines.mtx")).unwrap_err();
    assert_eq!(missing.kind(), ErrorKind::Io(std::io::ErrorKind::NotFound));
    assert!(missing.to_string().contains("two\\nlines.mtx: "));
}

#[test]
fn damaged_gzip_is_refused_even_where_the_text_is_whole() {
    let mut bytes = gzip(format!("{BANNER}1 1 999\n{}", "1 1 1\n".repeat(999)));
    let end = bytes.len();
    assert_eq!(read_bytes("a.mtx", &bytes[..end - 2]).unwrap_err().kind(), ErrorKind::Truncated);
    bytes[end - 6] ^= 1;
    assert_eq!(read_bytes("a.mtx", &bytes).unwrap_err().kind(), ErrorKind::Malformed);
}

#[test]
fn indices_are_u32_until_the_shape_outgrows_it() {
    let read = |n: u64| triplets(read_bytes("a.mtx", format!("{BANNER}1 {n} 1\n1 {n} 1")).unwrap());
    assert_eq!(read(u32::MAX.into()).col_indices, Indices::U32(vec![u32::MAX - 1]));
    assert_eq!(read(1 << 32).row_indices, Indices::U64(vec![0]));
    assert_eq!(read(u64::MAX).col_indices, Indices::U64(vec![u64::MAX - 1]));
}

#[test]
fn integers_stay_exact_and_duplicates_stay_apart() {
    let text =
        file("coordinate integer skew-symmetric", "2 2 2\n2 1 9223372036854775807\n2 1 -3\n");
    let matrix = triplets(read_bytes("a.mtx", text).unwrap());
    assert_eq!(matrix.row_indices, Indices::U32(vec![1, 1, 0, 0]));
    assert_eq!(matrix.values, Values::I64(vec![i64::MAX, -3, -i64::MAX, 3]));
}

#[test]
fn a_skew_array_has_no_diagonal_in_the_file() {
    let matrix = read_bytes("a.mtx", file("array integer skew-symmetric", "3 3\n1\n2\n3\n"));
    assert_eq!(dense(matrix.unwrap()).values, Values::I64(vec![0, 1, 2, -1, 0, 3, -2, -3, 0]));
}

#[test]
fn threads_change_neither_the_result_nor_the_first_error() {
    const N: usize = 60_000;
    let scratch = Scratch::new();
    let mut lines: Vec<_> =
        (0..N).map(|at| format!("{} 1 {at}.25 %{:60}\n\n", at + 1, "")).collect();
    let read = |claimed: usize, lines: &[String], threads| {
        let path = scratch.file("a.mtx", format!("{BANNER}{N} 1 {claimed}\n{}", lines.concat()));
        mtx::Reader::open(path)?.threads(NonZeroUsize::new(threads).unwrap()).read()
    };
    for threads in [1, 2, 5] {
        let matrix = triplets(read(N, &lines, threads).unwrap());
        assert_eq!(matrix.row_indices, Indices::U32((0..N as u32).collect()));
        assert_eq!(matrix.values, Values::F64((0..N).map(|at| at as f64 + 0.25).collect()));
    }
    assert_eq!(read(50_000, &lines, 5).unwrap_err().place(), Place::Line(3 + 2 * 50_000));
    assert_refused(
        read(N + 1, &lines, 5),
        "line 2: the size line claims 60001 entries, but the file has 60000",
    );
    assert_refused(
        read(1 << 30, &lines, 5),
        "line 2: the size line claims 1073741824 entries, but 4",
    );
    lines[31_000..].fill("bad\n".into());
    for threads in [1, 5] {
        assert_eq!(read(N, &lines, threads).unwrap_err().place(), Place::Line(3 + 2 * 31_000));
    }
}

#[test]
fn a_pattern_may_spell_out_its_ones() {
    let text = file("coordinate pattern general", "3 3 3\n1 3 1\n2 1 1.0e0\n3 3\n");
    assert_eq!(triplets(read_bytes("a.mtx", text).unwrap()).values, Values::F64(vec![1.0; 3]));
}

#[test]
fn integers_past_i64_are_u64_unless_one_is_negative_however_far_away() {
    const LARGE: u64 = 18_000_000_000_000_000_001;
    let read = |last: i64| {
        let filler = "1 % enough text for several blocks\n".repeat(20_000);
        read_bytes(
            "a.mtx",
            file("array integer general", &format!("20002 1\n{LARGE}\n{filler}{last}")),
        )
    };
    let values = dense(read(7).unwrap()).values.into_vec::<u64>().unwrap();
    assert_eq!((values[0], values[20_001]), (LARGE, 7));
    assert_refused(read(-7), "line 20004: the value -7 does not fit in i64 or u64 with the others");
}

#[test]
fn lines_are_counted_alike_whatever_ends_them() {
    let text = format!("{BANNER}1 1 50001\n{}1 1\n2\n", "1 1 1\n\n".repeat(50_000));
    for end in ["\n", "\r\n", "\r", "\r\r\n"] {
        assert_refused(
            read_bytes("a.mtx", text.replace('\n', end)),
            "line 100003: the value is missing",
        );
    }
}
