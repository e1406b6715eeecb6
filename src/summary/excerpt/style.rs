//! A text that can be quoted at any length.

use std::borrow::Cow;
use std::cell::OnceCell;

use super::focus::Focus;
use super::output::{self, Emphasis};
use super::pieces::RankedPieces;
use super::quote::{self, QUOTED_LINE_BREAK};
use super::{code, message, prose};

/// Lifts a piece that the user's instructions name above all others.
const FOCUS_POINTS: f32 = 5.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// The user's words, which stay exactly as they are if they fit.
    Message,
    /// The same for a message that is laid out as a document, and so is shortened as prose.
    Document,
    /// The start of a text on one line, in quotation marks.
    Opening,
    Prose,
    /// Prose whose closing question the user has answered briefly, or has yet to answer.
    Proposal {
        chosen_option: Option<char>,
    },
    /// The open part of a checklist, of which the start matters most.
    Checklist,
    Code,
    /// What a listing or a search printed.
    Listing,
    /// What a program printed.
    Output,
    /// What a program printed as it failed.
    ErrorOutput,
}

pub struct Excerpt<'a> {
    pub text: Cow<'a, str>,
    style: Style,
    /// A folder to leave off the paths in it.
    pub root: &'a str,
    /// Most excerpts get no room, so a text is split only when it is first shown.
    ranked: OnceCell<RankedPieces>,
}

impl<'a> Excerpt<'a> {
    pub fn new(style: Style, text: Cow<'a, str>) -> Self {
        Self { text, style, root: "", ranked: OnceCell::new() }
    }

    /// The text within about `bytes`. Tool output stands in quotation marks on one line.
    pub fn show(&self, bytes: usize, focus: &Focus) -> String {
        let bytes = if self.text.len() <= bytes { usize::MAX } else { bytes };
        let shortened = |line_break, gap| self.ranked.get_or_init(|| self.rank(focus)).join(bytes, line_break, gap);
        match self.style {
            Style::Message | Style::Document if bytes == usize::MAX => quote::block(self.text.trim()),
            Style::Opening => format!("\"{}\"", quote::one_line(&self.text, bytes)),
            Style::Listing | Style::Output | Style::ErrorOutput => format!("\"{}\"", shortened(" | ", " …")),
            Style::Message | Style::Document | Style::Prose | Style::Proposal { .. } | Style::Checklist => {
                shortened(QUOTED_LINE_BREAK, " …")
            }
            // Nearly every line of code would have a gap beside it.
            Style::Code => shortened(QUOTED_LINE_BREAK, ""),
        }
    }

    fn rank(&self, focus: &Focus) -> RankedPieces {
        let mut text = quote::ready_to_split(&self.text);
        if !self.root.is_empty() {
            text = text.replace(self.root, "").into();
        }
        let mut pieces = match self.style {
            Style::Message | Style::Opening => message::pieces(&text),
            Style::Prose | Style::Document => prose::pieces(&text),
            Style::Proposal { chosen_option } => prose::proposal_pieces(&text, chosen_option),
            Style::Checklist => prose::checklist_pieces(&text),
            Style::Code => code::pieces(&text),
            Style::Listing => output::pieces(&text, Emphasis::Start, focus),
            Style::Output => output::pieces(&text, Emphasis::End, focus),
            Style::ErrorOutput => output::pieces(&text, Emphasis::Errors, focus),
        };
        for piece in pieces.iter_mut().filter(|piece| focus.names(&piece.text)) {
            piece.score += FOCUS_POINTS;
        }
        let ranked = RankedPieces::new(pieces);
        if self.style == Style::Listing { ranked.in_strict_order() } else { ranked }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn show(style: Style, text: &str, bytes: usize) -> String {
        Excerpt::new(style, text.into()).show(bytes, &Focus::new("")).replace(QUOTED_LINE_BREAK, "\n")
    }

    #[test]
    fn a_report_keeps_its_start_its_caveat_and_its_question() {
        let report = "Great! The **importer** now reads crates in bulk. It walks the folder once and keeps the rows in \
            memory for the rest of the run.\n\nNot done:\n- However the tare column is ignored.\n- Colours of the labels \
            and other small matters of taste.\n\nShall I commit it?";
        assert_eq!(
            show(Style::Proposal { chosen_option: None }, report, 130),
            "The importer now reads crates in bulk. …\nNot done:\n- However the tare column is ignored. …\nShall I commit it?"
        );
    }

    #[test]
    fn a_proposal_keeps_the_option_that_the_user_chose() {
        let report = "The scale drifts in the cold.\n\nWays:\n1. Heat the shed with `heater-9` all night\n\
            2. Calibrate it each morning\n3. Buy the `scale-2000`, but that is dear";
        let chosen_option = prose::chosen_option(report, "let's do 2 for now");
        assert_eq!(
            show(Style::Proposal { chosen_option }, report, 80),
            "The scale drifts in the cold.\nWays: …\n2. Calibrate it each morning …"
        );
    }

    #[test]
    fn a_listing_keeps_its_first_lines_without_a_gap() {
        let log = "a1 Add weights\nb2 Merge the long branch with the tare and the labels into main\nc3 Start\n";
        assert_eq!(show(Style::Listing, log, 50), "\"a1 Add weights …\"");
    }

    #[test]
    fn code_keeps_whole_signatures_and_fields() {
        let code = "+use std::fs;\n+pub fn weigh(\n+    load: Crate,\n+) -> Grams {\n+    let gross = load.read_the_scale();\n\
            +}\n+struct Crate {\n+    tare: u32,\n+}";
        assert_eq!(show(Style::Code, code, 80), "+pub fn weigh( load: Crate, ) -> Grams\n+struct Crate { tare: u32,");
    }

    #[test]
    fn a_failure_keeps_its_cause_and_its_total_without_colours() {
        let passing: String = (0..40).map(|number| format!("test case_{number} ... ok\n")).collect();
        let output = format!("\x1b[31merror:\x1b[0m tare is   negative\n{passing}40 passed; 1 failed\n");
        assert_eq!(show(Style::ErrorOutput, &output, 60), "\"error: tare is negative | 40 passed; 1 failed\"");
    }

    #[test]
    fn no_text_and_no_length_breaks_out_of_the_quotation() {
        let parts = [
            "**", "*", "`", "```", "\n", "\r", "\n## 6. ", "[a](/b)", "[", "](/", "。", "한", ". ", "? ", "    ",
            "\x1b[", "m", "- ", "+", "fn a(", "word ", "\u{2028}", "> ",
        ];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..1_500 {
            let text: String = (0..random.usize(..70)).map(|_| parts[random.usize(..parts.len())]).collect();
            for style in
                [Style::Message, Style::Opening, Style::Prose, Style::Checklist, Style::Code, Style::ErrorOutput]
            {
                let shown = Excerpt::new(style, text.as_str().into()).show(random.usize(..200), &Focus::new(""));
                assert!(!shown.replace(QUOTED_LINE_BREAK, "").contains(['\n', '\r', '\x1b', '\u{2028}']), "{text:?}");
            }
        }
    }
}
