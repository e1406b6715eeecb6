//! Ranks the sentences of a reply, a plan or a report. Its start, its conclusion and its caveats come first.

use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Parser, Tag};
use unicode_segmentation::UnicodeSegmentation;

use super::pieces::Piece;
use super::word_list::WordList;
use super::{code, quote};
use crate::text;

/// A shorter line is kept or left out whole.
const LONG_LINE_BYTES: usize = 50;
/// A shorter sentence without code or numbers is a courtesy, such as "Good catch."
const COURTESY_BYTES: usize = 30;
const CLOSING_LINES: usize = 4;
/// How far before a closing question its options may stand.
const OPTION_PIECES: usize = 20;

static CAVEATS: WordList = WordList::new(
    "however| but |for now|note:|note that|caveat|warning|still | yet|remain|pre-existing|unrelated|did not|didn't|could not|\
     couldn't|cannot|can't|not run|untested|skipped|instead|next |ただし|注意|まだ|残り|但是|尚未|하지만|아직|однако",
);
static CONCLUSIONS: WordList = WordList::new(
    "cause|the fix|fixed|works|the issue is|the problem is| bug|found|confirm|there it is|so the|means|recommend|decid| pass|fail|\
     原因|결론|причин",
);
const ANNOUNCEMENTS: &[&str] = &[
    "Let me ",
    "Now let",
    "Let's ",
    "Now I'll ",
    "Now I need",
    "I'll ",
    "I’ll ",
    "I'm ",
    "I’m ",
    "Next I",
    "First, let",
    "Now verify",
    "Now run",
    "Now update",
    "Now add",
    "Run ",
];
/// After an announcement's opening, these tell no more than the call that follows.
const LOOKS: [&str; 12] =
    ["try ", "use ", "wait ", "run ", "check ", "look ", "see ", "read ", "verify ", "find ", "search ", "examine "];

pub fn pieces(markdown: &str) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    let (mut heading, mut introduction) = (None, None);
    let (plain, code_blocks) = without_decoration(markdown);
    let mut offset = 0;
    for raw in plain.split_inclusive('\n') {
        offset += raw.len();
        let line = raw.trim();
        let is_lone_tag = line.starts_with('<') && line.ends_with('>') && !line.contains([' ', ':']);
        if !line.contains(char::is_alphanumeric) || line.starts_with("```") || is_lone_tag {
            continue;
        }
        let block = code_blocks.get(code_blocks.partition_point(|block| block.end < offset - raw.len() + 1));
        if block.is_some_and(|block| block.start < offset) {
            // A short block is usually the command or the value that the reply is about.
            let is_short =
                block.is_some_and(|block| block.len() < 200 && plain.as_bytes().get(block.start) != Some(&b'<'));
            let score = if is_short { 1.6 } else { code::score(line) / 3.2 };
            pieces.push(Piece { parent: introduction.or(heading), ..Piece::line(line, score) });
        } else if line.starts_with('#') {
            (heading, introduction) = (Some(pieces.len()), None);
            pieces.push(Piece::line(line, if line.starts_with("# ") { 1.0 } else { 0.9 }));
        } else {
            if !is_item(line) && !raw.starts_with(' ') {
                introduction = None;
            }
            let is_nested = raw.starts_with("  ");
            for (index, sentence) in clauses(line).into_iter().enumerate() {
                let place = match (index, is_nested) {
                    (0, false) if is_item(line) => 1.3,
                    (0, false) => 1.0,
                    _ => 0.3,
                };
                let (score, parent) = (place + score(sentence), introduction.or(heading));
                pieces.push(Piece { text: sentence.to_owned(), score, parent, starts_line: index == 0 });
            }
            let is_table_header =
                line.starts_with('|') && plain[offset..].trim_start_matches(['|', ' ', ':']).starts_with("--");
            if is_table_header || (line.ends_with([':', '：']) && !is_item(line)) {
                pieces.last_mut().into_iter().for_each(|piece| piece.score = piece.score.min(0.8));
                introduction = Some(pieces.len() - 1);
            }
        }
    }
    stress_start_and_end(&mut pieces);
    pieces
}

fn score(sentence: &str) -> f32 {
    let is_specific = sentence.contains(|c: char| c == '`' || c.is_ascii_digit());
    let concludes = concludes(sentence);
    if announces(sentence) {
        let only_looks = LOOKS.iter().any(|verb| text::head(sentence, 24).contains(verb));
        return if only_looks { -2.0 } else { -0.2 };
    }
    // An offer that the user did not take up tells nothing, and an introduction comes with what it introduces.
    if is_question(sentence) || sentence.ends_with([':', '：']) {
        return -0.2;
    }
    if sentence.len() < COURTESY_BYTES && !is_specific && !concludes && !is_item(sentence) {
        return if sentence.ends_with('!') { -2.0 } else { -0.2 };
    }
    let points = [(is_specific, 0.4), (CAVEATS.is_in(sentence), 0.9), (concludes, 0.6)];
    points.iter().filter(|(applies, _)| *applies).map(|(_, points)| points).sum()
}

fn stress_start_and_end(pieces: &mut [Piece]) {
    let says_something = |piece: &&mut Piece| piece.score >= if piece.starts_line { 1.0 } else { 0.3 };
    for (piece, points) in pieces.iter_mut().filter(says_something).zip([2.5, 0.6]) {
        piece.score += points;
    }
    for (piece, points) in pieces.iter_mut().rev().filter(says_something).zip([1.2, 0.8, 0.4, 0.4, 0.3, 0.3, 0.3, 0.3])
    {
        // A list has its most important item first, also where it ends the text.
        piece.score += if is_item(&piece.text) { 0.3 } else { points };
    }
}

/// The user's next message may be a bare "yes" to the closing question, or the number of an option before it.
pub fn proposal_pieces(markdown: &str, chosen_option: Option<char>) -> Vec<Piece> {
    let mut pieces = pieces(markdown);
    if let Some(question) = pieces.iter_mut().rev().take(CLOSING_LINES).find(|piece| is_question(&piece.text)) {
        question.score = 3.4;
        let options = pieces.iter_mut().rev().take(OPTION_PIECES).filter(|piece| option_label(&piece.text).is_some());
        options.for_each(|piece| piece.score += 1.3);
    }
    if let Some(chosen) =
        pieces.iter_mut().rfind(|piece| chosen_option.is_some() && option_label(&piece.text) == chosen_option)
    {
        chosen.score += 3.0;
    }
    pieces
}

fn option_label(line: &str) -> Option<char> {
    let text = line.trim_start_matches(['#', '-', '*', ' ']);
    let is_numbered = text.get(1..3).is_some_and(|mark| [". ", ") ", ": "].contains(&mark));
    text.strip_prefix("Option ").or(is_numbered.then_some(text))?.chars().next()
}

/// The digit or letter in an answer such as "let's do 2" or "B, please", if the reply before it has that option.
pub fn chosen_option(reply: &str, answer: &str) -> Option<char> {
    let words = answer.split(|c: char| !c.is_ascii_alphanumeric());
    let mut labels = words.filter_map(|word| word.parse::<char>().ok());
    labels.find(|label| reply.lines().any(|line| option_label(line) == Some(*label)))
}

/// The first open part comes first, then the headings of the others, then their boxes.
pub fn checklist_pieces(markdown: &str) -> Vec<Piece> {
    let mut pieces = pieces(markdown);
    let is_heading = |piece: &Piece| piece.text.starts_with("##");
    let second_part = pieces.iter().skip(1).position(is_heading).map_or(pieces.len(), |index| index + 1);
    for (index, piece) in pieces.iter_mut().enumerate() {
        piece.score = match (index < second_part, piece.text.contains("[ ]")) {
            (true, true) => 4.0,
            (true, false) if piece.score >= 1.0 => 3.0,
            _ if is_heading(piece) => 2.0,
            (false, true) => 1.0,
            _ => 0.0,
        };
    }
    pieces
}

/// The text without bold marks and the targets of links that their labels already give, and where its blocks of code or markup are.
fn without_decoration(markdown: &str) -> (String, Vec<Range<usize>>) {
    let (mut cuts, mut code_blocks): (Vec<Range<usize>>, _) = (Vec::new(), Vec::new());
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        match event {
            Event::Start(Tag::Strong) if markdown[range.clone()].starts_with("**") => {
                cuts.extend([range.start..range.start + 2, range.end - 2..range.end]);
            }
            Event::Start(Tag::Link { link_type: LinkType::Inline, dest_url, .. })
                if dest_url.starts_with('/') || markdown[range.start + 1..].starts_with(&*dest_url) =>
            {
                if let Some(label_end) = markdown[range.clone()].rfind("](") {
                    cuts.extend([range.start..range.start + 1, range.start + label_end..range.end]);
                }
            }
            Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock) => {
                let removed: usize = cuts.iter().map(Range::len).sum();
                code_blocks.push(range.start.saturating_sub(removed)..range.end.saturating_sub(removed));
            }
            _ => {}
        }
    }
    cuts.sort_by_key(|cut| cut.start);
    let (mut plain, mut copied) = (String::new(), 0);
    for cut in cuts {
        plain.push_str(&markdown[copied.min(cut.start)..cut.start]);
        copied = copied.max(cut.end);
    }
    (plain + &markdown[copied..], code_blocks)
}

/// The sentences of a line. An item's headline stands apart from the explanation after its dash, so that
/// a short excerpt has every item of a list, and not the whole of the first.
fn clauses(line: &str) -> Vec<&str> {
    match line.find(" — ") {
        Some(dash) if is_item(line) && !line.starts_with('|') && line[..dash].split(' ').count() > 3 => {
            [sentences(&line[..dash]), sentences(&line[dash + 1..])].concat()
        }
        _ => sentences(line),
    }
}

pub fn sentences(line: &str) -> Vec<&str> {
    if line.len() < LONG_LINE_BYTES { vec![line] } else { all_sentences(line) }
}

/// Unicode's rules also end a sentence after `1.`, inside `a?.b` and inside backticks. Those ends are passed over.
pub fn all_sentences(line: &str) -> Vec<&str> {
    if ![". ", "! ", "? ", "。", "！", "？"].iter().any(|end| line.contains(end)) {
        return vec![line];
    }
    let (mut sentences, mut start) = (Vec::new(), 0);
    for (at, part) in line.split_sentence_bound_indices() {
        let sentence = &line[start..at + part.len()];
        let is_closed = sentence.ends_with([' ', '。', '！', '？']) && sentence.matches('`').count().is_multiple_of(2);
        if (is_closed && sentence.len() > 5 && sentence.matches('"').count().is_multiple_of(2))
            || at + part.len() == line.len()
        {
            sentences.push(sentence.trim_end());
            start = at + part.len();
        }
    }
    sentences
}

pub fn is_item(line: &str) -> bool {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let markers: &[&str] = if rest.len() < line.len() { &[". ", ") "] } else { &["- ", "* ", "• ", "|"] };
    markers.iter().any(|marker| rest.starts_with(marker))
}

pub fn is_question(sentence: &str) -> bool {
    sentence.trim_end_matches(['*', ')', ' ']).ends_with(['?', '？'])
}

fn announces(sentence: &str) -> bool {
    ANNOUNCEMENTS.iter().any(|opening| sentence.starts_with(opening))
}

/// True if it has words with which people state a result or a cause.
pub fn concludes(remark: &str) -> bool {
    CONCLUSIONS.is_in(remark)
}

/// True for a remark such as "Good. Let me check the type", which says no more than the next step shows.
pub fn only_announces(remark: &str) -> bool {
    let mut sentences =
        remark.trim().split(". ").flat_map(|part| part.split("! ")).flat_map(|part| part.split(", let me "));
    sentences.all(|sentence| sentence.len() < COURTESY_BYTES || announces(sentence))
}

/// The lines near the end of a reply that end in a question.
pub fn closing_questions(reply: &str) -> impl Iterator<Item = &str> {
    let lines: Vec<&str> = quote::lines(reply).collect();
    let closing = lines.len().saturating_sub(CLOSING_LINES);
    lines.into_iter().skip(closing).filter(|line| is_question(line))
}
