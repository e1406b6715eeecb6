//! Ranks lines of source code, in any language. Signatures come first.

use rustc_hash::FxHashSet;

use super::pieces::Piece;
use super::quote;

const LONGEST_LINE_BYTES: usize = 240;
const MOST_SIGNATURE_LINES: usize = 8;
const SPECIFIC_NAME_CHARS: usize = 14;
const DECLARATION: f32 = 3.0;

const MODIFIERS: &[&str] = &[
    "pub",
    "pub(crate)",
    "pub(super)",
    "export",
    "default",
    "async",
    "static",
    "private",
    "public",
    "protected",
    "abstract",
    "final",
    "unsafe",
    "override",
    "local",
    "get",
    "set",
];
const FUNCTIONS: &[&str] = &["fn", "func", "fun", "def", "function", "impl", "class", "trait", "module"];
/// The lines below these are fields, which belong to the signature.
const RECORDS: &[&str] = &["struct", "enum", "interface", "type", "CREATE"];
const CONTROL: &[&str] = &["if", "else", "for", "while", "switch", "match", "catch", "return", "await", "try", "go"];
const IMPORTS: &[&str] = &["import", "use", "from", "package", "#include", "using"];

/// Each line of `text` may begin with the `+` or `-` of a diff. Lines of punctuation alone are left out.
pub fn pieces(text: &str) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    let mut lines = quote::lines(text).map(split_sign);
    // The type whose fields are being read, and the first line of the comment just above.
    let (mut record, mut comment): (Option<usize>, Option<usize>) = (None, None);
    let mut seen = FxHashSet::default();
    while let Some((sign, code)) = lines.next() {
        if code.starts_with('}') {
            record = None;
        }
        if !code.contains(char::is_alphanumeric) {
            continue;
        }
        let mut piece = Piece::line([sign, code].concat(), score(code));
        if is_comment(code) {
            if *comment.get_or_insert(pieces.len()) < pieces.len() {
                piece.score = 0.8;
            }
        } else if piece.score == DECLARATION {
            for _ in 0..MOST_SIGNATURE_LINES {
                if !piece.text.ends_with(['(', ',']) && !piece.text.ends_with("({") {
                    break;
                }
                piece.text.extend(lines.next().into_iter().flat_map(|(_, more)| [" ", more]));
            }
            let has_fields = RECORDS.contains(&first_word(code)) && code.ends_with('{');
            record = has_fields.then_some(pieces.len());
            if !has_fields && piece.text.ends_with(" {") {
                piece.text.truncate(piece.text.len() - 2);
            }
            // The first line above a declaration says what it is for.
            if let Some(comment) = comment.take() {
                pieces[comment].score = 1.5;
            }
        } else {
            comment = None;
            if record.is_some() && sign != "-" {
                piece = Piece { text: code.to_owned(), score: 2.0, parent: record, starts_line: false };
            }
        }
        if sign == "-" {
            piece.score *= 0.6;
            record = None;
        }
        if piece.text.len() > LONGEST_LINE_BYTES {
            piece.text = quote::start(&piece.text, LONGEST_LINE_BYTES);
        }
        if piece.parent.is_none() && !seen.insert((sign, code)) {
            piece.score = piece.score.min(0.1);
        }
        pieces.push(piece);
    }
    pieces
}

fn split_sign(line: &str) -> (&str, &str) {
    let (sign, code) = line.split_at(usize::from(line.starts_with(['+', '-'])));
    (sign, code.trim_start())
}

pub fn score(code: &str) -> f32 {
    let word = first_word(code);
    // An item of an import, such as `type Crate,`, declares nothing.
    let is_named_thing = FUNCTIONS.contains(&word) || (RECORDS.contains(&word) && !code.ends_with(','));
    let is_constant =
        || word == "const" && (!code.starts_with("const") || code.split(' ').nth(1).is_some_and(is_upper_case));
    let is_method = || {
        let name = code.split_once('(').map_or(".", |(before, _)| before);
        let is_plain_name = !name.contains(['.', '=', '}', '!', ':', '{']) || name == "t.Run";
        code.ends_with('{') && code.contains(')') && is_plain_name && !CONTROL.contains(&word)
    };
    let is_markup = code.starts_with('<') || code.split_once('=').is_some_and(|(name, _)| !name.contains(' '));
    if is_comment(code) {
        // Lines from the middle of a function say little without their neighbours, and a comment says what they do.
        1.2
    } else if is_named_thing || is_constant() || is_method() {
        DECLARATION
    } else if is_import(code) {
        0.2
    } else if is_markup || ["err != nil", "err)", "try {", "className"].iter().any(|word| code.contains(word)) {
        // Handling errors and styling say little of what code is for.
        0.5
    } else if calls_specific_function(code) {
        1.25
    } else if CONTROL.contains(&word) {
        0.9
    } else if code.contains(['"', '\'']) && !code.contains("err") {
        // Names of settings and their values cannot be guessed from a signature.
        1.1
    } else {
        1.0
    }
}

/// A long name belongs to the project, and tells what the code relies on.
fn calls_specific_function(code: &str) -> bool {
    let name = |before: &str| before.chars().rev().take_while(|c| c.is_alphanumeric() || *c == '_').count();
    code.match_indices('(').any(|(at, _)| name(&code[..at]) >= SPECIFIC_NAME_CHARS)
}

/// Go lists its imports as bare strings.
fn is_import(code: &str) -> bool {
    IMPORTS.contains(&first_word(code)) || (code.starts_with('"') && code.ends_with('"') && !code.contains(' '))
}

pub fn only_imports(text: &str) -> bool {
    quote::lines(text).all(|line| is_import(split_sign(line).1))
}

fn is_upper_case(name: &str) -> bool {
    name.len() > 2 && !name.contains(char::is_lowercase)
}

fn first_word(code: &str) -> &str {
    let word = code.split(' ').find(|word| !MODIFIERS.contains(word)).unwrap_or_default();
    word.split(['(', '<']).next().unwrap_or_default()
}

fn is_comment(code: &str) -> bool {
    ["//", "/*", "* ", "# ", "-- ", "\"\"\""].iter().any(|mark| code.starts_with(mark))
}
