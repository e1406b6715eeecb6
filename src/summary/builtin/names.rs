//! The identifiers that the work was using, each with the file that it belongs to.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::action::{Action, patch_header};
use super::digest::Digest;
use super::outcome::Outcome;
use super::paths::relative;
use super::shell::is_path;
use crate::format::tools::Purpose;
use crate::summary::secrets;
use crate::{json, text};

/// How much a mention counts, and after how many actions half of that is left. What the agent
/// typed it will type again; what it only saw matters while it is fresh.
#[derive(Clone, Copy)]
struct Mention {
    weight: f32,
    half_life: f32,
}

const TYPED: Mention = Mention { weight: 1.0, half_life: 60.0 };
const DISCUSSED: Mention = Mention { weight: 0.8, half_life: 40.0 };
const SEEN: Mention = Mention { weight: 0.7, half_life: 8.0 };
/// The share of a seen name that does not fade.
const REMEMBERED: f32 = 0.08;
const OLDEST_TYPED: usize = 500;
const OLDEST_SEEN: usize = 120;
const MOST_BYTES_PER_TEXT: usize = 64 * 1024;
/// Beyond this, more names only bury the useful ones.
const MOST_NAMES: usize = 520;
/// About that of a name which was seen once, 35 actions ago.
const LEAST_WORTH: f32 = 0.018;
const SHORTEST_NAME: usize = 5;
const DEFINERS: &[&str] = &[
    "fn",
    "def",
    "func",
    "function",
    "class",
    "struct",
    "enum",
    "trait",
    "interface",
    "type",
    "async",
    "private",
    "public",
];

pub struct Name {
    pub text: String,
    pub owner: Owner,
    pub defined: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Owner {
    File(String),
    /// It came up in a command, a search or the talk.
    Work,
    /// It is itself the name of a file.
    Tree,
}

#[derive(Default)]
struct TokensByRole {
    score: f32,
    /// The strongest claim of a file on it: by a definition, else by the weight of a mention.
    claim: (bool, f32),
    file: Option<usize>,
    /// The text that mentioned it last, and how often.
    last: (usize, u32),
}

#[derive(Default)]
struct Collector {
    tallies: FxHashMap<Box<str>, TokensByRole>,
    files: indexmap::IndexSet<String>,
    texts: usize,
}

/// Those most likely to be needed again come first.
pub fn rank(digest: &Digest) -> Vec<Name> {
    let actions = digest.actions();
    let mut collector = Collector::default();
    let weight = |mention: Mention, index: usize| {
        mention.weight * 0.5_f32.powf((actions.len() - index) as f32 / mention.half_life)
    };
    for (index, action) in actions.iter().enumerate().rev().take(OLDEST_TYPED) {
        for text in json::strings(&action.call.arguments) {
            collector.read(text, only_file(action), weight(TYPED, index), &digest.root);
        }
        if actions.len() - index <= OLDEST_SEEN
            && matches!(
                action.purpose,
                Purpose::Read | Purpose::Search | Purpose::Shell | Purpose::Delegate | Purpose::Other
            )
        {
            let seen = weight(SEEN, index) + REMEMBERED * weight(TYPED, index);
            let searched =
                action.field(&["path"]).filter(|path| is_path(path)).map(|path| relative(path, &digest.root));
            collector.read(action.output, only_file(action).or(searched.as_deref()), seen, &digest.root);
        }
    }
    let talk = digest.turns.iter().flat_map(|turn| turn.request.iter().chain(&turn.remarks));
    for said in talk.rev().take(OLDEST_TYPED) {
        collector.read(said.text, None, weight(DISCUSSED, said.after), &digest.root);
    }
    if let Some((id, summary)) = digest.earlier_summary() {
        collector.read(
            summary,
            None,
            weight(TYPED, actions.partition_point(|action| action.id < id)) / 2.0,
            &digest.root,
        );
    }
    collector.ranked(digest)
}

fn only_file<'a>(action: &'a Action) -> Option<&'a str> {
    action.files.first().filter(|_| action.outcome == Outcome::Succeeded).map(|(path, _)| path.as_str())
}

impl Collector {
    /// In a patch and in a search's output, lines say which file they are from.
    fn read(&mut self, text: &str, file: Option<&str>, weight: f32, root: &str) {
        self.texts += 1;
        let masked = secrets::mask(text::head(text, MOST_BYTES_PER_TEXT));
        let mut file = file.map(|path| self.file_number(path));
        for line in masked.lines() {
            if let Some((path, _)) = patch_header(line) {
                file = Some(self.file_number(&relative(path, root)));
            }
            let found_in = file.or_else(|| search_hit(line).map(|path| self.file_number(&relative(path, root))));
            each_name(line, |name, defined| self.count(name, defined, found_in, weight));
        }
    }

    fn file_number(&mut self, path: &str) -> usize {
        self.files.get_index_of(path).unwrap_or_else(|| self.files.insert_full(path.to_owned()).0)
    }

    fn count(&mut self, name: &str, defined: bool, file: Option<usize>, weight: f32) {
        let tally = match self.tallies.get_mut(name) {
            Some(tally) => tally,
            None => self.tallies.entry(name.into()).or_default(),
        };
        // Repeats within one text count less and less.
        tally.last = (self.texts, if tally.last.0 == self.texts { tally.last.1 + 1 } else { 1 });
        tally.score += weight / (tally.last.1 * tally.last.1.min(8)) as f32;
        if file.is_some() && (defined, weight) > tally.claim {
            (tally.claim, tally.file) = ((defined, weight), file);
        }
    }

    fn ranked(self, digest: &Digest) -> Vec<Name> {
        const FOCUS_BOOST: f32 = 100.0;
        let worth = |(name, tally): (Box<str>, TokensByRole)| {
            let file = tally.file.and_then(|number| self.files.get_index(number));
            let is_named = digest.focus.names(&name) || file.is_some_and(|path| digest.focus.names(path));
            // A long name takes more room.
            let worth = tally.score / (12.0 + name.len() as f32).sqrt();
            (if is_named { worth * FOCUS_BOOST } else { worth }, name, file, tally.claim.0)
        };
        let mut ranked: Vec<_> =
            self.tallies.into_iter().map(worth).filter(|(worth, ..)| *worth >= LEAST_WORTH).collect();
        ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        let name = |(_, text, file, defined): (f32, Box<str>, Option<&String>, bool)| {
            let owner = if text.contains('.') { Owner::Tree } else { file.cloned().map_or(Owner::Work, Owner::File) };
            Name { text: text.into(), owner, defined }
        };
        ranked.into_iter().take(MOST_NAMES).map(name).collect()
    }
}

/// The file of a line such as `src/main.rs:12:fn main() {`.
fn search_hit(line: &str) -> Option<&str> {
    let (path, rest) = text::head(line, 300).split_once(':')?;
    (rest.starts_with(|c: char| c.is_ascii_digit()) && is_path(path)).then_some(path)
}

/// Visits each compound identifier and file name, and tells whether the line defines it.
fn each_name(line: &str, mut visit: impl FnMut(&str, bool)) {
    let opening = line.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
    let is_method = opening.starts_with("func (");
    // `import { type Name }` and its continuation lines define nothing.
    let may_define = || !opening.starts_with("import ") && !line.contains("} from ") && !line.trim_end().ends_with(',');
    let mut at = 0;
    // Most words have none of these, and cannot be names.
    while let Some(mark) = line.as_bytes()[at..].iter().position(|byte| matches!(byte, b'A'..=b'Z' | b'_' | b'.')) {
        let (around, run) = run_at(line, at + mark);
        at = around.end;
        if is_file_name(run) {
            visit(run, false);
        } else if run.len() >= SHORTEST_NAME {
            let previous =
                || line.as_bytes()[..around.start].iter().rposition(is_word).map_or("", |at| run_at(line, at).1);
            let defined = || {
                (DEFINERS.contains(&previous()) && may_define()) || (is_method && line.contains(&format!(") {run}(")))
            };
            run.split(['.', '-']).filter(|word| is_compound(word)).for_each(|word| visit(word, defined()));
        }
    }
}

fn is_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// The stretch of letters, digits, `_`, dots and dashes that holds the byte `at`, and its text without
/// dots and dashes at the ends.
fn run_at(line: &str, at: usize) -> (Range<usize>, &str) {
    let bytes = line.as_bytes();
    let belongs = |byte: &&u8| is_word(byte) || matches!(byte, b'.' | b'-');
    let start = at - bytes[..at].iter().rev().take_while(belongs).count();
    let end = at + bytes[at..].iter().take_while(belongs).count();
    // In JSON inside a string, the `n` of an escaped line end would cling to the next word.
    let escaped = bytes[..start].ends_with(b"\\") && matches!(bytes[start], b'n' | b't');
    (start..end, line[start + usize::from(escaped)..end].trim_matches(['.', '-']))
}

fn is_file_name(word: &str) -> bool {
    const EXTENSIONS: &[&str] = &[
        "c", "cc", "cpp", "cs", "css", "go", "h", "hpp", "html", "java", "js", "json", "jsx", "kt", "lua", "md", "mjs",
        "php", "prisma", "proto", "py", "rb", "rs", "scss", "sh", "sql", "svelte", "swift", "toml", "ts", "tsx", "txt",
        "vue", "xml", "yaml", "yml", "zig",
    ];
    (SHORTEST_NAME..=80).contains(&word.len())
        && word.bytes().rposition(|byte| byte == b'.').is_some_and(|dot| EXTENSIONS.contains(&&word[dot + 1..]))
}

/// `camelCase` or `snake_case`, and no hash or encoded data.
fn is_compound(word: &str) -> bool {
    let bytes = word.as_bytes();
    if !(SHORTEST_NAME..=90).contains(&bytes.len())
        || bytes[0].is_ascii_digit()
        || bytes.iter().all(u8::is_ascii_lowercase)
    {
        return false;
    }
    let humps = bytes
        .windows(2)
        .filter(|pair| !pair[0].is_ascii_uppercase() && pair[0] != b'_' && pair[1].is_ascii_uppercase())
        .count();
    let digit_runs = bytes.windows(2).filter(|pair| !pair[0].is_ascii_digit() && pair[1].is_ascii_digit()).count();
    (humps > 0 || word.trim_matches('_').contains('_')) && digit_runs <= 2 && humps * 3 < bytes.len()
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_found_whole_and_definitions_are_told_from_uses() {
        for (line, expected) in [
            ("pub fn parse_row(raw: RawRow) -> plain", "parse_row! RawRow"),
            ("see ../lib/cart-total.ts. Then self.item_count--", "cart-total.ts item_count"),
            (r#"{"text":"a\ntestRunner\n\tnewValue"}"#, "testRunner newValue"),
            ("func (s *Server) handleLogin(w HttpWriter) {", "handleLogin! HttpWriter"),
            ("import { type RawRow } from 'x'", "RawRow"),
            ("한글.é_ . _ 3f9aB2c7D1e4", ""),
        ] {
            let mut found = Vec::new();
            super::each_name(line, |name, defined| found.push(format!("{name}{}", if defined { "!" } else { "" })));
            assert_eq!(found.join(" "), expected);
        }
    }
}
